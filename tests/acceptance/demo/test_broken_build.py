"""The fixed-data suite fails when the demo build is wrong, and says what is wrong."""

import pytest

from defects.defect import Defect
from defects.scratch import Scratch

FOURTEEN = Defect(
    "one dependency too many",
    "browser_det",
    "demo/fleet/web/pages/overview.js",
    "edges.length,",
    "edges.length + 1,",
    reason="Dependencies 14",
)


@pytest.mark.slow
def test_a_wrong_figure_fails_the_test_of_its_page_and_no_other(tmp_path):
    scratch = Scratch(tmp_path / "copy")
    scratch.plant(FOURTEEN)
    outcome = scratch.pytest(
        "browser_det/test_pages.py", "-k", "phone-dark and (overview or sources)"
    )

    assert outcome.status == 1, outcome.output
    assert "1 failed, 1 passed" in outcome.output
    [(test, message)] = outcome.failures.items()
    assert "overview" in test
    assert "Dependencies 14" in " ".join(message.partition("Actual value:")[2].split())
