"""Records, in the worker, what the report needs to know about a test beyond pytest's reports."""

from pathlib import Path

import pytest
from playwright.sync_api import Page

from trivet.errors import CheckFailed
from trivet.findings import Finding, Source
from trivet.findings.causes import one_per_cause, summarise
from trivet.plugin.browser.contexts import blocked_requests, open_pages, page_findings
from trivet.plugin.compat import fixture_values
from trivet.plugin.core.known_findings import known_findings
from trivet.plugin.core.shard_state import wants_pictures
from trivet.plugin.docs_suite import PageCheck
from trivet.plugin.state import ReportHook, run_of
from trivet.plugin.stories.case_item import CaseTest
from trivet.report.html.failure_screenshots import screenshots_of, screenshots_of_places
from trivet.report.pytest_cases import Details, reference_to

JOURNAL = "report-details"
_DETAILS = pytest.StashKey[Details]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> ReportHook:
    report = yield
    if report.when == "setup":  # a rerun starts afresh
        item.stash[_DETAILS] = Details()
    details = item.stash[_DETAILS]
    if report.failed:
        _add_failure(details, item, call)
    if report.when == "teardown":
        del item.stash[_DETAILS]
        for finding in known_findings(item):
            # Its file lists it by its subject, so that is its cause.
            details.findings.append(finding.model_copy(update={"cause": finding.subject}))
        if details != Details():
            details.blocked = blocked_requests(item)
            entry = {"test": item.nodeid, "details": details.model_dump(mode="json")}
            run_of(item.config).journal(JOURNAL).append(entry)
    return report


def _add_failure(details: Details, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    error = call.excinfo.value if call.excinfo else None
    raised, of_pages = _findings_in(error), page_findings(item, call.when)
    if raised or (of_pages and str(error) == summarise(of_pages)):
        # What is found as a page closes is then reported as a failure of the call.
        details.explained += [call.when, "call"] if of_pages else [call.when]
    details.source = details.source or _failing_line(item, call)
    if wants_pictures(item.config) and not details.pictures:
        pages = _pages(item)
        details.pictures = screenshots_of(pages)
        if len(details.pictures) == len(pages):  # or else one of them may be stuck
            shows = "\n".join(picture.shows for picture in details.pictures)
            details.places += screenshots_of_places(pages, of_pages, shows)
    if isinstance(item, PageCheck):
        details.findings += map(reference_to, raised)
    else:
        details.findings += one_per_cause([*raised, *of_pages])
    if isinstance(item, CaseTest):
        from trivet.stories.scenario import scenario_of  # it needs the `stories` extra

        bound = item.bound_case
        details.scenario = scenario_of(bound.story, bound.case, item.step_statuses)


def _pages(item: pytest.Item) -> list[Page]:
    # Outside the suites no context is watched, but a test may still have a `page`.
    own, watched = fixture_values(item).get("page"), open_pages(item.config)
    return list(dict.fromkeys([own, *watched] if isinstance(own, Page) else watched))


def _failing_line(item: pytest.Item, call: pytest.CallInfo[None]) -> Source | None:
    """Return the innermost line of the test's own file, or else of a conftest.py."""
    frames = [(Path(e.path), e.lineno + 1) for e in call.excinfo.traceback] if call.excinfo else []
    in_test = [frame for frame in frames if frame[0] == item.path]
    if not (own := in_test or [frame for frame in frames if frame[0].name == "conftest.py"]):
        return None
    (path, line), root = own[-1], item.config.rootpath
    return Source(file=str(path.relative_to(root) if root in path.parents else path), line=line)


def _findings_in(error: BaseException | None) -> list[Finding]:
    errors = (error, error.__cause__) if error else ()
    return next((error.findings for error in errors if isinstance(error, CheckFailed)), [])
