import re

from trivet.findings import Finding
from trivet.report.entries import causes_of, counts_of
from trivet.report.html.page import render
from trivet.report.model import Case, Result, scan_result
from trivet.report.pytest_cases import add_scan, reference_to

REFUSED = Finding(code="diagram-syntax", message="Refused\nhere", pages=("/a/", "/b/"))
SCAN = scan_result(
    findings=(
        REFUSED,
        Finding(code="page-error", message="On a page whose test was not selected"),
        Finding(code="external-request", severity="warning", message="A font", repeat="again"),
        Finding(code="missing-resource", severity="known", message="An old logo"),
    ),
)


def report_of(subject, tests, scans):
    result = Result(subject=subject, cases=tests)
    for suite, scan in scans.items():
        add_scan(result, suite, scan)
    return result


def failed(name, *findings, verdict="failed"):
    return Case(name=name, verdict=verdict, findings=list(findings))


def test_a_scan_s_finding_is_one_entry_with_the_tests_that_it_failed():
    tests = [failed(name, reference_to(REFUSED)) for name in ("page a", "page b")]

    result = report_of("shop", tests, {"docs": SCAN})
    causes = causes_of(result)

    assert [(c.finding.message, c.finding.severity, list(c.tests), c.count) for c in causes] == [
        ("Refused\nhere", "error", ["page a", "page b"], 1),
        ("A font", "warning", [], 1),
        ("An old logo", "known", [], 1),
    ]
    assert list(causes[0].pages) == ["/a/", "/b/"]
    assert re.search(
        r'id="finding-\w+" [^>]*data-suite="docs"[^>]*diagram-syntax', "".join(render(result))
    )


def test_the_cause_that_failed_the_most_tests_comes_first():
    rare = Finding(code="", cause="a", message="Rare")
    common = Finding(code="", cause="b", message="Common", count=5)
    tests = [failed("one", rare, common), failed("two", common)]

    causes = causes_of(report_of("shop", tests, {}))

    assert [(cause.finding.message, cause.count) for cause in causes] == [
        ("Common", 10),
        ("Rare", 1),
    ]


def test_counts_put_failures_first_and_leave_out_zeros():
    tests = [failed(str(n), verdict=v) for n, v in enumerate(["passed", "passed", "error"])]
    report = report_of("shop", tests, {"docs": SCAN})

    counts = [(count.label, count.number) for count in counts_of(report, causes_of(report))]

    assert counts == [("Errors", 1), ("Passed", 2), ("Warnings", 1), ("Known", 1)]


def test_reports_that_were_stored_and_joined_share_their_causes():
    problem = Finding(code="", cause="cart", message="No cart")
    stored = [report_of("shop", [failed(name, problem)], {}).model_dump_json() for name in "ab"]
    first, second = map(Result.model_validate_json, stored)

    [cause] = causes_of(report_of("shop", [*first.tests, *second.tests], {}))

    assert list(cause.tests) == ["a", "b"]
