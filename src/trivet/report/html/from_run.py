"""Builds the report of a pytest run, from its tests and the scans of its docs suites."""

from collections.abc import Iterable, Mapping

from trivet.docs.result import ScanResult
from trivet.report.html import from_scan
from trivet.report.html.model import Outcome, Report


def report_of(subject: str, tests: Iterable[Outcome], scans: Mapping[str, ScanResult]) -> Report:
    """Build the report. A scan's error is left out if the test that it would fail did not run."""
    report = Report(subject=subject, verdict="Failed", tests=list(tests))
    failed_a_test = {problem.cause for test in report.tests for problem in test.problems}
    for suite, scan in sorted(scans.items()):
        for finding in scan.findings:
            if finding.severity != "error" or from_scan.cause_in_scan(finding) in failed_a_test:
                report.problems.append(from_scan.problem_of(finding, scan, suite))
        report.gallery += from_scan.gallery_of(scan)
    return report
