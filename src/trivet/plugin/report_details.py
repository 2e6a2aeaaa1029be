"""Records, where a test runs, what the report needs to know about it beyond pytest's reports."""

from pathlib import Path

import pytest
from playwright.sync_api import Page

from trivet.errors import CheckFailed
from trivet.findings import Finding, Source
from trivet.findings.causes import one_per_cause, summarise
from trivet.plugin.browsers import BrowsersPlugin
from trivet.plugin.compat import fixture_values
from trivet.plugin.completeness import FAILED_WITH
from trivet.plugin.docs_suite import PageCheck
from trivet.plugin.known_findings import KnownFindingsPlugin
from trivet.plugin.pages import PagesPlugin
from trivet.plugin.state import RunningTest, State
from trivet.plugin.stories.case_item import CaseTest
from trivet.report.html.failure_screenshots import screenshots_of, screenshots_of_places
from trivet.report.pytest_cases import Details, reference_to


class DetailsPlugin:
    def __init__(
        self, state: State, browsers: BrowsersPlugin, pages: PagesPlugin, known: KnownFindingsPlugin
    ) -> None:
        self._state, self._browsers, self._pages, self._known = state, browsers, pages, known
        self._details = Details()
        self._first_attempt: tuple[pytest.Item, Details] | None = None

    def pytest_trivet_report(
        self, test: RunningTest, report: pytest.TestReport, call: pytest.CallInfo[None]
    ) -> None:
        if report.when == "setup":
            self._details = Details()
        details = self._details
        if report.failed:
            self._add_failure(test.item, call)
            if not self._first_attempt or self._first_attempt[0] is not test.item:
                self._first_attempt = (test.item, details)
        if report.when != "teardown":
            return
        for finding in test.item.stash.get(FAILED_WITH, []):
            details.findings.append(finding.model_copy(update={"cause": finding.subject}))
            details.explained.append("call")
            if self._first_attempt and self._first_attempt[0] is test.item:
                first = self._first_attempt[1]
                details.source, details.pictures = first.source, first.pictures
        for finding in self._known.met.values():
            # Its file lists it by its subject, so that is its cause.
            details.findings.append(finding.model_copy(update={"cause": finding.subject}))
        if self._pages.findings:
            details.findings += one_per_cause(self._pages.findings.warnings)
        if details != Details():
            if self._pages.findings:
                details.blocked = list(dict.fromkeys(self._pages.findings.aborted))
            test.send("details", details.model_dump(mode="json"))

    def _add_failure(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        details, error = self._details, call.excinfo.value if call.excinfo else None
        raised, of_pages = _findings_in(error), self._pages.reported_in(call.when)
        if raised or (of_pages and str(error) == summarise(of_pages)):
            details.explained.append(call.when)
            if of_pages:  # what is found as a page closes is reported as a failure of the call
                details.explained.append("call")
        details.source = details.source or _failing_line(item, call)
        if self._state.wants_pictures and not details.pictures:
            pages = self._pages_of(item)
            details.pictures = screenshots_of(pages)
            if len(details.pictures) == len(pages):  # or else one of them may be stuck
                shows = "\n".join(picture.shows for picture in details.pictures)
                details.places += screenshots_of_places(pages, [*raised, *of_pages], shows)
        if isinstance(item, PageCheck):
            details.findings += map(reference_to, raised)
        else:
            details.findings += one_per_cause([*raised, *of_pages])
        if isinstance(item, CaseTest):
            from trivet.stories.runner import scenario_of  # it needs the `stories` extra

            bound = item.bound_case
            details.scenario = scenario_of(bound.story, bound.case, item.step_statuses)

    def _pages_of(self, item: pytest.Item) -> list[Page]:
        # Outside the suites no context is watched, but a test may still have a `page`.
        pages = [fixture_values(item).get("page"), *self._browsers.open_pages()]
        return list(dict.fromkeys(page for page in pages if isinstance(page, Page)))


def _failing_line(item: pytest.Item, call: pytest.CallInfo[None]) -> Source | None:
    """Return the innermost line of the test's own file, or else of a conftest.py."""
    if not call.excinfo:
        return None
    frames = [(Path(entry.path), entry.lineno + 1) for entry in call.excinfo.traceback]
    own = [frame for frame in frames if frame[0] == item.path]
    own = own or [frame for frame in frames if frame[0].name == "conftest.py"]
    if not own:
        return None
    path, line = own[-1]
    if item.config.rootpath in path.parents:
        path = path.relative_to(item.config.rootpath)
    return Source(file=str(path), line=line)


def _findings_in(error: BaseException | None) -> list[Finding]:
    for candidate in (error, error and error.__cause__):
        if isinstance(candidate, CheckFailed):
            return candidate.findings
    return []
