"""Runs docs suites: builds and scans the site once, and generates a test for each declared page."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from trivet.browser.watched_context import WatchedContext
from trivet.config.docs import DocsSuite
from trivet.errors import CheckFailed, ConfigError, TrivetError
from trivet.findings import Code
from trivet.plugin.browsers import add_stand_ins
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import State, Wrapper

if TYPE_CHECKING:
    from trivet.report.model import Result

REST = "the rest of the site"


def fails_a_test(suite: DocsSuite, url: str, kind: str) -> bool:
    """Whether a request to another origin does. Otherwise only the scan warns of it."""
    from trivet.renderers.mermaid.library import mermaid_file_at

    code = Code.EXTERNAL_REQUEST
    if mermaid_file_at(url):
        code = Code.EXTERNAL_RUNTIME
    elif kind == "script":
        code = Code.EXTERNAL_SCRIPT
    return suite.self_contained and not any(rule.covers(code, None) for rule in suite.ignore)


class DocsPlugin:
    """It imports the scan only when a docs suite is collected, since that is slow to load."""

    def __init__(self, state: State, servers: ServersPlugin) -> None:
        self._state, self._servers = state, servers
        self._scans: dict[str, Result] = {}

    def pytest_sessionstart(self) -> None:
        """Report a mistake in the declarations as a usage error, like one in the settings."""
        named = [path.resolve() for path in self._state.named_paths()]
        for suite in self._state.project.suites.values():
            folder = suite.folder
            is_named = any(
                one.is_relative_to(folder) or folder.is_relative_to(one) for one in named
            )
            if is_named and isinstance(suite, DocsSuite):
                from trivet.docs.site.declarations import declared_in

                try:
                    declared_in(suite)
                except ConfigError as error:
                    raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        report = yield
        suite = self._state.suite_at(collector)
        if isinstance(suite, DocsSuite) and report.passed:
            file = (suite.root / (suite.declarations or "")).resolve()
            name = file.name if file.parent == suite.folder else "site"
            site = SiteScan.from_parent(collector, path=collector.path / name)
            site.suite, site.scan = suite, partial(self._scan_of, collector.session, suite)
            report.result.insert(0, site)
        return report

    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        """Serve the stand-ins and the site's published URLs to a test's pages, as the scan does."""
        suite = self._state.suite_of(item)
        if not isinstance(suite, DocsSuite):
            return
        from trivet.docs.crawl.stand_ins import SiteStandIns
        from trivet.docs.site.server import ServedSite
        from trivet.hosting.static_site import StaticSite

        own = self._servers.deployment_of(suite).url.rstrip("/") + "/"
        served = ServedSite(own, self._servers.published_url_of(suite), StaticSite(root=suite.root))
        stand_ins = SiteStandIns(suite, served)
        if suite.guard:
            stand_ins.is_forbidden = partial(fails_a_test, suite)
        add_stand_ins(stand_ins, watched.context, suite)

    def _scan_of(self, session: pytest.Session, suite: DocsSuite) -> Result:
        from trivet.report.model import Result

        if suite.name not in self._scans:
            key = f"The scan of suite '{suite.name}'"
            shared = self._state.run.once(key, lambda: self._run_scan(session, suite))
            self._scans[suite.name] = Result.model_validate_json(shared)
        return self._scans[suite.name]

    def _run_scan(self, session: pytest.Session, suite: DocsSuite) -> str:
        from trivet.docs.command_settings import repeat_command
        from trivet.docs.scan import ScanOptions, open_lanes, scan

        state = self._state
        if self._servers.attached_url:
            raise ConfigError(
                f"--base-url: the scan of suite '{suite.name}' cannot check a running site. "
                "Select only the suite's own test files, or remove --base-url."
            )
        is_accepting = state.config.getoption("trivet_accept")
        options = ScanOptions(
            pictures="all" if state.wants_pictures else "none",
            repeat=partial(repeat_command, None, suite.name, {}),
            accept=_selected_pages(session, suite) if is_accepting else None,
            notify=lambda line: state.add_notice(f"{suite.name}: {line}"),
        )
        with open_lanes(suite, state.run) as lanes:
            result = scan(suite, self._servers.build_of(suite), state.run, options, lanes)
        if state.is_reported:
            entry = {"suite": suite.name, "result": result.model_dump(mode="json")}
            state.run.journal("scans").append(entry)
        for text, about in _notices_about(result, suite):
            state.add_notice(text, about)
        return result.model_dump_json(exclude={"cases", "gallery", "external_links"})


class SiteScan(pytest.File):
    suite: DocsSuite
    scan: Callable[[], Result]

    def collect(self) -> Iterator[pytest.Item]:
        from trivet.docs.site.declarations import declared_in

        declared = declared_in(self.suite)
        make = partial(PageCheck.from_parent, self, site=self, declared=declared)
        for name, entry in declared.items():
            if self.suite.includes(f"/{name}"):
                yield make(name=entry.page, page=name)
        yield make(name=REST, page=None)


class PageCheck(pytest.Item):
    def __init__(
        self, *, site: SiteScan, page: str | None, declared: dict[str, Any], **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self.site, self.page, self._declared = site, page, declared

    def runtest(self) -> None:
        from trivet.report.terminal import describe_all

        try:
            result = self.site.scan()
        except TrivetError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

        def concerns(pages: tuple[str, ...]) -> bool:
            return (
                any(map(self.covers, pages))
                or (not pages and self.page is None)
                or not result.pages
            )

        errors = [finding for finding in result.errors if concerns(finding.pages)]
        if errors:
            text = "\n\n".join(text.plain for text in describe_all(errors))
            raise pytest.fail.Exception(text, pytrace=False) from CheckFailed(errors)

    def covers(self, page: str) -> bool:
        from trivet.docs.site.declarations import page_key

        name = page_key(page)
        return name not in self._declared if self.page is None else name == self.page

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._declared[self.page].line - 1 if self.page else 0, self.name


def _selected_pages(session: pytest.Session, suite: DocsSuite) -> Callable[[str], bool]:
    """The scan checks the whole site, but a run may accept only what its own tests cover."""
    from trivet.docs.site.declarations import page_key

    tests = [one for one in session.items if isinstance(one, PageCheck) and one.site.suite is suite]
    by_page = {test.page: test for test in tests}
    return lambda page: any(
        name in by_page and by_page[name].covers(page) for name in (page_key(page), None)
    )


def _notices_about(result: Result, suite: DocsSuite) -> Iterator[tuple[str, str | None]]:
    from trivet.report.terminal import abridged, split_warnings

    used = "".join(f", Mermaid {m.version} standing in for {m.requested}" for m in result.mermaid)
    for page in result.checked:
        yield f"{suite.name}: pages scanned{used}", page
    for page in result.not_fully_checked:
        yield f"{suite.name}: pages not fully checked", page
    for _ in range(result.reused):
        yield f"{suite.name}: pages reused from the cache", None
    warnings, external = split_warnings(result)
    if external:
        yield f"{suite.name}: {external}", None
    warnings, left_out = abridged(warnings)
    for line in left_out:
        yield f"{suite.name}: warnings: {line}", None
    for finding in warnings:
        heading = f"{suite.name}: warning {finding.code} ({finding.message})"
        if not finding.pages:
            yield heading, None
        for page in finding.pages:
            yield f"{heading}, pages", page
    for _ in result.known:
        yield f"Findings that {suite.known} lists as known", None
