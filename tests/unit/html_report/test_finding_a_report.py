import os
import zipfile

import httpx
import pytest
from typer.testing import CliRunner

from trivet.cli import app
from trivet.errors import ConfigError
from trivet.report.html.page import write_report
from trivet.report.html.server import find_report, serve_report
from trivet.report.model import Result


def test_a_folder_s_newest_report_is_found_among_other_pages(tmp_path):
    (tmp_path / "index.html").write_text("<title>Shop</title>")
    for seconds, name in enumerate(["z.html", "reports/a.html"]):
        write_report(Result(subject="shop", verdict="Passed"), tmp_path / name)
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


def test_a_report_is_served_only_under_a_loopback_name_and_with_no_neighbour(tmp_path):
    write_report(Result(subject="shop", verdict="Passed"), tmp_path / "r.html")
    (tmp_path / "private.txt").write_text("Mine")
    link = tmp_path / f"r-files/trace-{'0' * 16}.zip"
    link.parent.mkdir()
    link.symlink_to("../private.txt")
    hosts = ["127.0.0.1:1", "LOCALHOST:9", "[::1]:9", "shop.example", "localhost.example:1", "["]

    with serve_report(tmp_path / "r.html") as url, httpx.Client(trust_env=False) as client:
        statuses = [client.get(url, headers={"Host": host}).status_code for host in hosts]
        linked = client.get(f"{url}r-files/{link.name}")

    assert (statuses, linked.status_code) == ([200, 200, 200, 403, 403, 403], 404)


def test_explain_lists_the_codes_forgives_a_spelling_and_suggests_one():
    listed, spelt, wrong = (
        CliRunner().invoke(app, ["explain", *code]) for code in ([], ["Page_Error"], ["page-eror"])
    )

    assert "\ntab-order " in listed.output
    assert "Fix: Fix the script" in spelt.output
    assert str(wrong.exception) == "There is no code 'page-eror'. Did you mean 'page-error'?"
