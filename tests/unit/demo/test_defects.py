"""The defects are tried only by `make test-defects`. These tests keep them from going stale."""

import re

import pytest

from defects.__main__ import DEFECTS, main
from defects.scratch import REPOSITORY


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
def test_a_defect_fits_its_file_and_has_a_reason(defect):
    assert defect.applied_to(REPOSITORY) != (REPOSITORY / defect.file).read_text("utf-8")
    assert not re.search(defect.reason, "AssertionError: something else went wrong")


def test_twenty_or_more_defects_cover_the_three_suites():
    assert len({defect.name for defect in DEFECTS}) == len(DEFECTS) >= 20
    assert {defect.suite for defect in DEFECTS} == {"browser_det", "browser_live", "docs_site"}


def test_a_mistyped_name_is_refused(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["wrong-figure", "wrong-figures"])
    assert "no defect or suite is named wrong-figures;" in capsys.readouterr().err
