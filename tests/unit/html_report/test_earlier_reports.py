"""A command that fails leaves none of its earlier reports, and loses no other file."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from trivet.cli import app
from trivet.cli.outputs import Outputs
from trivet.errors import SetupError
from trivet.findings import Code, Finding
from trivet.findings.causes import grouped
from trivet.report.json_report import as_json, read_scan
from trivet.report.model import Shard, scan_result

FLAGS = ["--html=r.html", "--json=r.json", "--junit=r.xml"]


def trivet(*arguments):
    return CliRunner().invoke(app, arguments).exception


def contents():
    return {file.name: file.read_text(encoding="utf-8") for file in Path().iterdir()}


@pytest.fixture(autouse=True)
def yesterday(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("whole.json").write_text(as_json(scan_result(checked=["/"])))
    for index in (1, 2):
        part = scan_result().model_copy(update={"shard": Shard(index=index, count=2)})
        Path(f"{index}.json").write_text(as_json(part))
    Path("notes.md").write_text("Mine")
    assert trivet("report", "whole.json", *FLAGS) is None
    assert "<title>Passed" in contents()["r.html"]


@pytest.mark.parametrize("mistake", ["absent", "--format=absent"])
def test_a_scan_says_why_it_could_not_start(mistake):
    assert "absent" in str(trivet("docs", mistake, *FLAGS))

    assert "<title>Could not start" in contents()["r.html"]
    assert "absent" in contents()["r.html"]
    assert not {"r.json", "r.xml"} & contents().keys()


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("report --json 1.json 2.json", "--json: 1.json is a report to join"),
        ("report --junit 1.json 2.json", "not a JUnit report"),
        ("report --html 1.json 2.json", "not an HTML report"),
        ("report r.json 1.json --json r.json", "is a report to join"),
        ("report r.json --json r.json --format xml", "unknown value"),
        ("report 1.json 2.json --json 2.json", "is a report to join"),
        ("report 1.json 2.json --json new --junit new", "--json and --junit both name new"),
        ("mermaid --json notes.md absent.md", "--json: Cannot write notes.md"),
        ("mermaid --junit notes.md", "--junit: Cannot write notes.md"),
        ("docs . --json notes.md", "not a JSON report"),
        ("docs . --html notes.md", "not an HTML report"),
    ],
)
def test_a_file_that_was_named_as_the_output_by_mistake_is_kept(command, reason):
    before = contents()

    assert reason in str(trivet(*command.split()))
    assert contents() == before


def test_a_report_that_cannot_be_written_leaves_no_other_one_stale():
    dead = Finding(code=Code.MISSING_RESOURCE, message="404 for /logo.png")
    outputs = Outputs("trivet docs", "text", Path("r.json"), Path("r.xml"), Path("r.html"))
    Path("r.json").write_text("Saved during the run")

    with pytest.raises(SetupError, match=r"Cannot write r\.json"):
        outputs.finish(scan_result(findings=(dead,)), Path())

    assert contents()["r.json"] == "Saved during the run"
    assert "logo.png" in contents()["r.html"]
    assert "logo.png" in contents()["r.xml"]


def test_a_scan_that_is_killed_did_not_finish():
    Outputs("trivet docs", "text", html=Path("r.html"))

    assert "<title>Did not finish" in contents()["r.html"]


def test_the_json_keeps_the_messages_that_were_merged_into_one_finding():
    errors = [Finding(code=Code.PAGE_ERROR, message=f"HTTP {n}", cause="#") for n in (404, 500)]
    Path("whole.json").write_text(as_json(scan_result(findings=grouped(errors))))

    [finding] = read_scan(Path("whole.json")).findings

    assert (finding.message, finding.similar) == ("HTTP 404", ("HTTP 500",))
