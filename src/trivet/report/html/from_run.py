"""Builds the HTML report of a pytest run, from its tests and the scans of its docs suites."""

from collections.abc import Mapping, Sequence

from trivet.docs.result import ScanResult
from trivet.report.html import from_scan, from_tests
from trivet.report.html.from_tests import AnyReport, FailureDetails, Invocation
from trivet.report.html.model import Report


def report_of(
    subject: str,
    tests: Mapping[str, tuple[Sequence[AnyReport], FailureDetails]],
    scans: Sequence[ScanResult],
    run: Invocation,
) -> Report:
    """Build the report. If a scan's findings alone failed a test, they are shown in its place."""
    scanned = {from_scan.identity(finding) for scan in scans for finding in scan.findings}
    commands: dict[object, str] = {}
    report = Report(subject=subject, passed=False, counts={})
    # Workers finish in any order.
    for name, (reports, details) in sorted(tests.items(), key=lambda test: _order(test[1][0][0])):
        report.tests.append(from_tests.outcome_of(name, reports))
        if not (failures := sum(part.failed for part in reports)):
            continue
        problem = from_tests.problem_of(name, reports, details, run)
        causes = set(map(from_scan.identity, details.findings))
        if failures == 1 and causes and causes <= scanned:
            commands = dict.fromkeys(causes, problem.command) | commands
        else:
            report.problems.append(problem)
    for scan in scans:
        report.problems += from_scan.problems_for_tests(scan, commands)
        report.gallery += from_scan.gallery_of(scan)
    report.counts = from_tests.counts_of(report.tests)
    return report


def _order(report: AnyReport) -> tuple[str, int, str]:
    line = report.location[1] if report.location else None
    return report.fspath, line or 0, report.nodeid
