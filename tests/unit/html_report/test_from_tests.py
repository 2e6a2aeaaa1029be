import pytest
from support.html_report import png

from trivet.report.html.from_tests import (
    Crash,
    FailureDetails,
    Invocation,
    counts_of,
    outcome_of,
    problem_of,
)


def phase(when, outcome="passed", longrepr=None, **extra):
    return pytest.TestReport("t.py::t", ("t.py", 0, "t"), {}, outcome, longrepr, when, **extra)


def problem_with(folder, longrepr="Wrong.", properties=(), name="t.py::t", crash=None):
    reports = [phase("call", "failed", longrepr), phase("teardown", user_properties=properties)]
    return problem_of(
        name, reports, FailureDetails(crash=crash), Invocation(folder, folder, ["--surface=lite"])
    )


@pytest.mark.parametrize(
    ("reports", "verdict"),
    [
        ([phase("setup"), phase("call"), phase("teardown")], "passed"),
        ([phase("call", "failed"), phase("teardown", "failed")], "failed"),
        ([phase("call"), phase("teardown", "failed")], "error"),
        ([phase("setup"), phase("???", "failed")], "failed"),
        ([phase("setup", "skipped", ("t.py", 1, "Skipped: later"))], "skipped"),
        ([phase("call", "skipped", wasxfail="")], "xfailed"),
        ([phase("setup")], "unfinished"),
    ],
)
def test_verdict(reports, verdict):
    assert outcome_of("t", reports).verdict == verdict


def test_counts_put_failures_first_and_leave_out_zeros():
    runs = ([phase("call")], [phase("call")], [phase("setup", "failed")])
    counts = counts_of([outcome_of("t", reports) for reports in runs])
    assert list(counts.items()) == [("Tests", "3"), ("Errors", "1"), ("Passed", "2")]


def test_the_command_is_quoted_for_a_shell(tmp_path):
    problem = problem_with(tmp_path, name="t.py::t[a $b]")
    assert problem.command == "pytest 't.py::t[a $b]' --surface=lite"


def test_a_long_message_is_cut_and_kept_whole_in_the_details(tmp_path):
    text = "\n".join(f"line {number}" for number in range(40))
    problem = problem_with(tmp_path, text)
    assert problem.message.endswith("line 15\n…")
    assert problem.details == [("Full report (call)", text)]


def test_only_traces_that_were_kept_are_named(tmp_path):
    (tmp_path / "kept.zip").touch()
    properties = [("playwright_trace", "kept.zip"), ("playwright_trace", "deleted.zip")]
    assert problem_with(tmp_path, properties=properties).traces == ["kept.zip"]


def test_screenshot_files_are_grouped_by_comparison(tmp_path):
    names = ["a-actual", "b-expected", "b-actual", "b-difference", "c-actual"]
    for name in names:
        (tmp_path / name).write_bytes(png("red"))
    properties = [(f"trivet_screenshot_{name[2:]}", str(tmp_path / name)) for name in names]
    comparisons = problem_with(tmp_path, properties=properties).comparisons
    assert [{picture.caption for _, picture in each if picture} for each in comparisons] == [
        {"a-actual"},
        {"b-expected", "b-actual", "b-difference"},
        {"c-actual"},
    ]


@pytest.mark.parametrize(("crashed_in", "line"), [("t.py", 7), ("library.py", 1)])
def test_the_source_line_is_the_crashs_only_in_the_tests_own_file(tmp_path, crashed_in, line):
    crash = Crash(path=str(tmp_path / crashed_in), line=7, message="Failed: No.")
    problem = problem_with(tmp_path, crash=crash)
    assert (problem.excerpt.file, problem.excerpt.line, problem.message) == ("t.py", line, "No.")
