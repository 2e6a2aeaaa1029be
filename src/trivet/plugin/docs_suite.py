"""Runs docs suites: builds and scans the site once, and generates a test for each declared page."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from playwright.sync_api import BrowserContext

from trivet.config.docs import DocsSuite
from trivet.config.project import Suite
from trivet.errors import CheckFailed, ConfigError, SetupError, TrivetError
from trivet.hosting.deployment import Deployment, attach
from trivet.plugin.core.servers import attached_url
from trivet.plugin.core.shard_state import wants_pictures
from trivet.plugin.core.summary import add_notice
from trivet.plugin.state import (
    CollectReportHook,
    deployment_of,
    named_paths,
    project_of,
    run_of,
    suite_at,
    suite_of,
)

if TYPE_CHECKING:
    from trivet.docs.crawl.optional_checks import Pictures
    from trivet.docs.site.build import Build
    from trivet.report.model import Result

REST = "the rest of the site"
_SCANS = pytest.StashKey[dict[str, "Result"]]()


def pytest_sessionstart(session: pytest.Session) -> None:
    """Report a mistake in the declarations as a usage error, like one in the suite's settings."""
    config = session.config
    named = [path.resolve() for path in named_paths(config)]
    for suite in project_of(config).suites.values():
        if isinstance(suite, DocsSuite) and any(
            path.is_relative_to(suite.folder) or suite.folder.is_relative_to(path) for path in named
        ):
            from trivet.docs.site.declarations import declared_in

            try:
                declared_in(suite)
            except ConfigError as error:
                raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> CollectReportHook:
    report = yield
    suite = suite_at(collector)
    if isinstance(suite, DocsSuite) and report.passed:
        file = (suite.root / (suite.declarations or "")).resolve()
        name = file.name if file.parent == suite.folder else "site"
        report.result.insert(0, SiteScan.from_parent(collector, path=collector.path / name))
    return report


class SiteScan(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from trivet.docs.site.declarations import declared_in

        suite = suite_of(self)
        assert isinstance(suite, DocsSuite)
        declared = declared_in(suite)
        for name, entry in declared.items():
            if suite.includes(f"/{name}"):
                yield PageCheck.from_parent(self, name=entry.page, page=name, declared=declared)
        yield PageCheck.from_parent(self, name=REST, page=None, declared=declared)


class PageCheck(pytest.Item):
    def __init__(self, *, page: str | None, declared: dict[str, Any], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.page, self._declared = page, declared

    def runtest(self) -> None:
        from trivet.report.terminal import describe_all

        suite = suite_of(self)
        assert isinstance(suite, DocsSuite)
        try:
            result = _scan_of(self.session, suite)
        except TrivetError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

        def concerns(pages: tuple[str, ...]) -> bool:
            return (
                any(map(self.covers, pages))
                or (not pages and self.page is None)
                or not result.pages
            )

        if errors := [finding for finding in result.errors if concerns(finding.pages)]:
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


def _build_of(config: pytest.Config, suite: DocsSuite) -> "Build":
    from trivet.docs.site.build import Build, build_site

    if config.getoption("trivet_reuse"):
        from trivet.plugin.core.reuse import held_for

        return Build.model_validate_json(held_for(config, suite).site_build)
    run = run_of(config)
    key = f"The build of suite '{suite.name}'"
    shared = run.once(key, lambda: build_site(suite, run).model_dump_json())
    return Build.model_validate_json(shared)


def _scan_of(session: pytest.Session, suite: DocsSuite) -> "Result":
    from trivet.docs.command_settings import repeat_command
    from trivet.docs.result_builder import ScanOptions
    from trivet.docs.scan import open_lanes, scan
    from trivet.report.model import Result

    config = session.config

    def notify(line: str) -> None:
        add_notice(config, f"{suite.name}: {line}")

    def run_scan() -> str:
        if attached_url(config):
            raise ConfigError(
                f"--base-url: the scan of suite '{suite.name}' cannot check a running site. "
                "Select only the suite's own test files, or remove --base-url."
            )
        repeat = partial(repeat_command, None, suite.name, {})
        pictures: Pictures = "all" if wants_pictures(config) else "none"
        accept = _selected_pages(session, suite) if config.getoption("trivet_accept") else None
        options = ScanOptions(pictures=pictures, repeat=repeat, accept=accept, notify=notify)
        with open_lanes(suite, run_of(config)) as lanes:
            result = scan(suite, _build_of(config, suite), run_of(config), options, lanes)
        if config.pluginmanager.has_plugin("trivet.plugin.core.html_report"):
            from trivet.plugin.core.html_report import add_scan

            add_scan(config, suite, result)
        _summarise(config, suite, result)
        return result.model_dump_json(exclude={"cases", "gallery", "external_links"})

    known = config.stash.setdefault(_SCANS, {})
    if suite.name not in known:
        shared = run_of(config).once(f"The scan of suite '{suite.name}'", run_scan)
        known[suite.name] = Result.model_validate_json(shared)
    return known[suite.name]


def _selected_pages(session: pytest.Session, suite: DocsSuite) -> Callable[[str], bool]:
    """The scan checks the whole site, but a run may accept only what its own tests cover."""
    from trivet.docs.site.declarations import page_key

    tests = [one for one in session.items if isinstance(one, PageCheck) and suite_of(one) is suite]
    by_page = {test.page: test for test in tests}
    return lambda page: any(
        name in by_page and by_page[name].covers(page) for name in (page_key(page), None)
    )


def _summarise(config: pytest.Config, suite: DocsSuite, result: "Result") -> None:
    from trivet.report.terminal import abridged

    used = "".join(f", Mermaid {m.version} standing in for {m.requested}" for m in result.mermaid)
    for page in result.checked:
        add_notice(config, f"{suite.name}: pages scanned{used}", page)
    for _ in range(result.reused):
        add_notice(config, f"{suite.name}: pages reused from the cache")
    warnings, left_out = abridged(result.warnings)
    for line in left_out:
        add_notice(config, f"{suite.name}: warnings on {line} Pages")
    for finding in warnings:
        heading = f"{suite.name}: warning {finding.code} ({finding.message})"
        if not finding.pages:
            add_notice(config, heading)
        for page in finding.pages:
            add_notice(config, f"{heading}, pages", page)
    for _ in result.known:
        add_notice(config, f"Findings that {suite.known} lists as known")


def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment | None:
    """Serve the built site to the tests that the user wrote."""
    if not isinstance(suite, DocsSuite):
        return None
    if url := attached_url(config):
        return attach(url, "", timeout=30)
    from trivet.docs.site.server import host_site

    deployment, published = host_site(suite, _build_of(config, suite), run_of(config))
    run_of(config).file(f"{suite.name}-published").write_text(published, encoding="utf-8")
    return deployment


def pytest_trivet_context_created(item: pytest.Item, context: BrowserContext) -> None:
    """Serve the stand-ins and the site's published URLs to a test's pages, as the scan does."""
    suite = suite_of(item)
    if not isinstance(suite, DocsSuite):
        return
    from trivet.docs.crawl.stand_ins import SiteStandIns
    from trivet.docs.site.server import ServedSite
    from trivet.hosting.static_site import StaticSite

    own = deployment_of(item.config, suite).url.rstrip("/") + "/"
    record = run_of(item.config).file(f"{suite.name}-published")
    published = record.read_text(encoding="utf-8") if record.exists() else "/"
    served = ServedSite(own, published, StaticSite(root=suite.root))
    try:
        SiteStandIns(suite, served).add_route(context)
    except SetupError as error:
        raise pytest.fail.Exception(f"{suite.heading}: {error}", pytrace=False) from None
