from pathlib import Path

import pytest

from trivet.docs.result import DocsFinding, ScanResult
from trivet.findings import Finding
from trivet.report.html.from_run import report_of
from trivet.report.html.from_tests import FailureDetails, Invocation

SCAN = ScanResult(
    findings=(
        DocsFinding(code="diagram-syntax", message="Refused\nhere", pages=("/a/", "/b/")),
        DocsFinding(code="page-error", message="On a page whose test was not selected"),
        DocsFinding(code="external-request", severity="warning", message="A font", repeat="again"),
    ),
)


def failed_for(*findings, line=0):
    report = pytest.TestReport("t.py::t", ("t.py", line, "t"), {}, "failed", "No.", "call")
    return [report], FailureDetails(findings=list(findings))


def report_with(**tests):
    return report_of("shop", tests, [SCAN], Invocation(Path("nowhere"), Path("nowhere")))


def test_a_docs_test_is_shown_as_its_findings_with_the_warnings():
    own_copy = Finding(code="diagram-syntax", message="Refused\nhere", pages=("/b/",))
    problems = report_with(test_b=failed_for(own_copy)).problems
    assert [(p.label, p.title, p.message, p.command) for p in problems] == [
        ("diagram-syntax", "Refused", "here", "pytest test_b"),
        ("external-request", "A font", "", "again"),
    ]


def test_other_failures_are_shown_as_tests_in_the_order_of_their_file():
    clipped = Finding(code="text-clipped", message="Cut off")
    report = report_with(second=failed_for(clipped, line=9), first=failed_for(line=2))
    assert [problem.title for problem in report.problems] == ["first", "second", "A font"]
