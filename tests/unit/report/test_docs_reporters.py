import io
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from trivet import ConfigError, SetupError
from trivet.findings import Finding
from trivet.report import terminal
from trivet.report.github import annotation
from trivet.report.join import join_scan
from trivet.report.junit import as_junit
from trivet.report.model import scan_result
from trivet.support.files import write_file

HOSTILE = Finding(
    code="page-error",
    pages=("/a\n::warning::b/",),
    source={"file": "a,b:c.md", "line": 2},
    message="100% [bold]\x1b[2J\x00\uffff\n::stop-commands::x ##[error]y </failure>",
)


def test_an_annotation_is_one_line_with_a_path_from_the_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    line = annotation(HOSTILE, tmp_path / "site")
    assert line.startswith("::error file=site/a%2Cb%3Ac.md,line=2,title=page-error::100%25 ")
    assert "\n" not in line
    assert annotation(Finding(code="x", message="m"), Path()) == "::error title=x::m"


def test_the_terminal_is_given_no_control_and_no_command(capsys):
    terminal.show(scan_result(findings=[HOSTILE]))
    output = capsys.readouterr().out
    assert "[bold]\\x1b[2J\\x00" in output
    assert "##[" not in output
    assert not [line for line in output.splitlines() if line.strip().startswith("::")]


def test_junit_is_well_formed_and_fails_only_pages_with_errors():
    warning = Finding(code="external-request", severity="warning", pages=["/"], message="m")
    root = ElementTree.fromstring(as_junit(scan_result(findings=[HOSTILE, warning], checked=["/"])))
    assert (root[0].get("tests"), root[0].get("failures")) == ("3", "1")
    assert "</failure>" in root.find(".//failure").text
    assert "external-request" in root.find(".//testcase[@name='/']/system-out").text


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, "3/7"), (False, "Checking 7 pages\n")])
def test_progress_is_a_bar_only_on_a_terminal(monkeypatch, is_terminal, shown):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress() as report:
        report(0, 7)
        report(3, 7)
    assert shown in stream.getvalue()
    assert ("\x1b" in stream.getvalue()) == is_terminal


def shard(index, count=2, site="s"):
    part = {"index": index, "count": count, "site": site}
    return {"version": 1, "pages": 1, "findings": [], "shard": part}


@pytest.mark.parametrize(
    ("reports", "reason"),
    [
        ([shard(1, 3), shard(3, 3)], "unchecked: 2/3"),
        ([shard(1), shard(1)], "are both shard 1/2"),
        ([shard(1), shard(2, 3)], "one of 3 shards"),
        ([shard(1), shard(2, site="other")], "different sets of pages"),
        ([shard(1), {**shard(2), "shard": None}], "report of a whole site"),
        ([{**shard(1), "version": 2}], "has version 2"),
        ([{**shard(1), "pages": "many"}], "is not a report"),
        ([[]], "is not a report"),
    ],
)
def test_reports_that_do_not_make_one_site_are_refused(tmp_path, reports, reason):
    files = [tmp_path / f"{number}.json" for number in range(len(reports))]
    for file, report in zip(files, reports, strict=True):
        file.write_text(json.dumps(report), encoding="utf-8-sig")
    with pytest.raises(ConfigError, match=reason):
        join_scan(files)


def test_files_that_cannot_be_read_or_written_are_named(tmp_path):
    with pytest.raises(ConfigError, match="Cannot read"):
        join_scan([tmp_path / "absent.json"])
    with pytest.raises(SetupError, match="Cannot write"):
        write_file(tmp_path, "")
