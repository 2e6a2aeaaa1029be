import os
import zipfile

import pytest
from typer.testing import CliRunner

from trivet.cli import app
from trivet.errors import ConfigError
from trivet.report.html.folder import write_report
from trivet.report.html.model import Report
from trivet.report.html.server import find_report


def test_a_folder_s_newest_report_is_found_among_other_pages(tmp_path):
    (tmp_path / "index.html").write_text("<title>Shop</title>")
    for seconds, name in enumerate(["z.html", "reports/a.html"]):
        write_report(Report(subject="shop", verdict="Passed"), tmp_path / name)
        os.utime(tmp_path / name, (seconds, seconds))

    assert find_report(tmp_path) == tmp_path / "reports/a.html"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        (".", "There is no report in"),
        ("absent.html", "There is no .*absent.html. Write one with"),
        ("docs.json", "neither an HTML report of Trivet's nor a trace. Write one with"),
        ("artifact.zip", "Unpack it first"),
    ],
)
def test_anything_else_is_refused(tmp_path, name, reason):
    (tmp_path / "docs.json").write_text("{}")
    with zipfile.ZipFile(tmp_path / "artifact.zip", "w") as archive:
        archive.writestr("r.html", "")

    with pytest.raises(ConfigError, match=reason):
        find_report(tmp_path / name)


def test_explain_lists_the_codes_forgives_a_spelling_and_suggests_one():
    listed, spelt, wrong = (
        CliRunner().invoke(app, ["explain", *code]) for code in ([], ["Page_Error"], ["page-eror"])
    )

    assert "\ntab-order " in listed.output
    assert "Fix: Fix the script" in spelt.output
    assert str(wrong.exception) == "There is no code 'page-eror'. Did you mean 'page-error'?"
