import pytest
from support.html_report import png

from trivet.report.pytest_cases import Crash, Details, Invocation, case_of, verdict_of


def phase(when, outcome="passed", longrepr=None, **extra):
    return pytest.TestReport("t.py::t", ("t.py", 0, "t"), {}, outcome, longrepr, when, **extra)


def failed_test(folder, longrepr="Wrong.", properties=(), name="t.py::t", crash=None):
    reports = [phase("call", "failed", longrepr), phase("teardown", user_properties=properties)]
    details = Details(crashes={"call": crash} if crash else {})
    return case_of(name, reports, details, Invocation(folder, folder, ["--surface=lite"]))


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
    assert verdict_of(reports) == verdict


def test_the_command_is_quoted_for_a_shell(tmp_path):
    test = failed_test(tmp_path, name="t.py::t[a $b]")
    assert test.command == "pytest 't.py::t[a $b]' --surface=lite"


def test_only_traces_that_were_kept_are_named(tmp_path):
    (tmp_path / "kept.zip").touch()
    properties = [("playwright_trace", "kept.zip"), ("playwright_trace", "deleted.zip")]
    assert failed_test(tmp_path, properties=properties).traces == ["kept.zip"]


def test_screenshot_files_are_grouped_by_comparison(tmp_path):
    names = ["a-actual", "b-expected", "b-actual", "b-difference", "c-actual"]
    for name in names:
        (tmp_path / name).write_bytes(png("red"))
    properties = [(f"trivet_screenshot_{name[2:]}", str(tmp_path / name)) for name in names]
    comparisons = failed_test(tmp_path, properties=properties).comparisons
    assert [{picture.caption for _, picture in each if picture} for each in comparisons] == [
        {"a-actual"},
        {"b-expected", "b-actual", "b-difference"},
        {"c-actual"},
    ]


@pytest.mark.parametrize(("crashed_in", "line"), [("t.py", 7), ("library.py", 1)])
def test_the_source_line_is_the_crashs_only_in_the_tests_own_file(tmp_path, crashed_in, line):
    crash = Crash(path=str(tmp_path / crashed_in), line=7, message="Failed: No.")
    test = failed_test(tmp_path, crash=crash)
    assert (test.excerpt.file, test.excerpt.line, test.findings[0].message) == ("t.py", line, "No.")


def test_an_error_with_no_traceback_is_named_by_its_exception(tmp_path):
    text = "ImportError while importing\n    import nowhere\nE   ModuleNotFoundError: nowhere"
    [finding] = failed_test(tmp_path, text).findings
    assert finding.message == f"ModuleNotFoundError: nowhere\n{text}"


def timeout(name, attempts):
    log = f'  - waiting for get_by_text("{name}")\n    {attempts} retries'
    return f"TimeoutError: Locator.click: Timeout 500ms exceeded.\nCall log:\n{log}"


@pytest.mark.parametrize(
    ("one", "other", "is_one_cause"),
    [
        ((3, timeout("Pay", 4)), (9, timeout("Pay", 5)), True),
        ((3, timeout("Pay", 4)), (3, timeout("Buy", 4)), False),
        ((3, "assert <Cart at 0x7f01>"), (3, "assert <Cart at 0x7fe2>"), True),
        ((3, "assert False"), (9, "assert False"), False),
        ((3, "assert 1 == 2"), (3, "assert 1 == 3"), False),
    ],
)
def test_which_exceptions_share_a_cause(tmp_path, one, other, is_one_cause):
    crashes = [Crash(str(tmp_path / "t.py"), *each) for each in (one, other)]
    first, second = (failed_test(tmp_path, crash=crash).findings[0].cause for crash in crashes)
    assert (first == second) == is_one_cause
