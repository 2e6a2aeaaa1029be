from trivet.docs.result import ScanResult
from trivet.findings import Finding
from trivet.report.html.entries import causes_of, counts_of
from trivet.report.html.from_run import report_of
from trivet.report.html.from_tests import problems_of
from trivet.report.html.model import Outcome, Problem, Report

REFUSED = Finding(
    code="diagram-syntax", message="Refused\nhere", pages=("/a/", "/b/"), repeat="again"
)
SCAN = ScanResult(
    findings=(
        REFUSED,
        Finding(code="page-error", message="On a page whose test was not selected"),
        Finding(code="external-request", severity="warning", message="A font", repeat="again"),
        Finding(code="missing-resource", severity="known", message="An old logo"),
    ),
)


def failed(name, *problems, verdict="failed"):
    return Outcome(name=name, verdict=verdict, problems=list(problems))


def test_a_scan_s_finding_is_one_entry_with_the_tests_that_it_failed():
    tests = [failed(name, *problems_of([REFUSED], {})) for name in ("page a", "page b")]

    causes = causes_of(report_of("shop", tests, {"docs": SCAN}))

    assert [(c.problem.title, c.problem.severity, list(c.tests), c.count) for c in causes] == [
        ("Refused", "error", ["page a", "page b"], 1),
        ("A font", "warning", [], 1),
        ("An old logo", "known", [], 1),
    ]
    assert (list(causes[0].pages), causes[0].facets["suite"]) == (["/a/", "/b/"], {"docs"})


def test_the_cause_that_failed_the_most_tests_comes_first():
    rare, common = Problem(cause="a", title="Rare"), Problem(cause="b", title="Common", count=5)
    tests = [failed("one", rare, common), failed("two", common)]

    causes = causes_of(report_of("shop", tests, {}))

    assert [(cause.problem.title, cause.count) for cause in causes] == [("Common", 10), ("Rare", 1)]


def test_counts_put_failures_first_and_leave_out_zeros():
    tests = [failed(str(n), verdict=v) for n, v in enumerate(["passed", "passed", "error"])]
    report = report_of("shop", tests, {"docs": SCAN})

    counts = [(count.label, count.number) for count in counts_of(report, causes_of(report))]

    assert counts == [("Errors", 1), ("Passed", 2), ("Warnings", 1), ("Known", 1)]


def test_reports_that_were_stored_and_joined_share_their_causes():
    problem = Problem(cause="cart", title="No cart")
    stored = [report_of("shop", [failed(name, problem)], {}).model_dump_json() for name in "ab"]
    first, second = map(Report.model_validate_json, stored)

    [cause] = causes_of(report_of("shop", [*first.tests, *second.tests], {}))

    assert list(cause.tests) == ["a", "b"]
