"""Points each browser context of a suite's test at the suite's server, and reports its errors."""

import threading
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest
from playwright.sync_api import Browser, BrowserContext, Error, Page, sync_playwright

from trivet.browser.expected_errors import Faults
from trivet.checks.eventually import OPEN_PAGES
from trivet.findings import Finding
from trivet.findings.causes import summarise
from trivet.plugin.browser.page_findings import PageFindings, WatchedContext
from trivet.plugin.compat import run_without_reporting
from trivet.plugin.core.summary import add_notice
from trivet.plugin.own_names import offer_fixture
from trivet.plugin.state import suite_of

_MONITOR = pytest.StashKey[PageFindings]()
_OPEN = pytest.StashKey[list[WatchedContext]]()
_CURRENT = pytest.StashKey[PageFindings]()
_REPORTED = pytest.StashKey[dict[str, list[Finding]]]()
WHILE_THE_TEST_RAN = "\nWhile the test ran:\n"


def pytest_collectstart(collector: pytest.Collector) -> None:
    offer_fixture(collector, faults)


def faults(request: pytest.FixtureRequest) -> Faults:
    """Say which page errors and 404 or 5xx responses this test expects."""
    monitor: PageFindings | None = request.node.stash.get(_MONITOR, None)
    if monitor is None:
        pytest.fail("The `faults` fixture is for tests in a Trivet suite.", pytrace=False)
    return monitor.expected


def open_contexts(config: pytest.Config) -> list[BrowserContext]:
    return [each.context for each in config.stash.get(_OPEN, []) if not each.is_closed]


def open_pages(config: pytest.Config) -> list[Page]:
    return [page for context in open_contexts(config) for page in context.pages]


def blocked_requests(item: pytest.Item) -> list[str]:
    """Return the URLs that the network guard aborted in this test, including those in `block`."""
    return item.stash[_MONITOR].aborted() if _MONITOR in item.stash else []


def page_findings(item: pytest.Item, phase: str) -> list[Finding]:
    """Return the findings about this test's pages that were reported in one of its phases."""
    return item.stash.get(_REPORTED, {}).get(phase, [])


def _reported(item: pytest.Item, phase: str, findings: list[Finding]) -> str:
    item.stash[_REPORTED][phase] = findings
    return summarise(findings)


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_protocol")
def pytest_runtest_protocol_patched(item: pytest.Item) -> Generator[None, object, object]:
    def new_context(browser: Browser, **args: Any) -> BrowserContext:
        return item.stash[_MONITOR].open(browser, args)

    def new_page(browser: Browser, **args: Any) -> Page:
        context = new_context(browser, **args)
        page = context.new_page()
        page.close = lambda **_: context.close()  # type: ignore[method-assign]
        return page

    with pytest.MonkeyPatch.context() as patch:
        if suite_of(item):
            patch.setattr(Browser, "new_context", new_context)
            patch.setattr(Browser, "new_page", new_page)
        return (yield)


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_protocol")
def pytest_runtest_protocol_closing(item: pytest.Item) -> Generator[None, object, object]:
    """Close contexts before their browser or Playwright ends, while they can still be read."""
    if not suite_of(item):
        return (yield)
    config, manager = item.config, type(sync_playwright())
    close, stop = Browser.close, manager.__exit__

    def close_contexts(browser: Browser | None = None) -> None:
        for each in config.stash.get(_OPEN, []):
            # A thread runs one Playwright at a time.
            is_here = each.thread == threading.get_ident() and not each.is_closed
            if is_here and browser in (None, each.context.browser):
                with suppress(Error):
                    each.context.close()

    def close_browser(browser: Browser, **options: Any) -> None:
        close_contexts(browser)
        close(browser, **options)

    def stop_playwright(self: Any, *error: Any) -> None:
        try:
            if KeyboardInterrupt not in error:
                close_contexts()
        finally:
            stop(self, *error)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Browser, "close", close_browser)
        patch.setattr(manager, "__exit__", stop_playwright)
        return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if suite := suite_of(item):
        monitor = PageFindings(item, suite, item.config.stash.setdefault(_OPEN, []))
        item.stash[_MONITOR] = item.config.stash[_CURRENT] = monitor
        item.stash[_REPORTED] = {}
        OPEN_PAGES.set(lambda: open_pages(item.config))
        if not suite.guard:
            text = f"Tests of suite '{suite.name}' that ran unguarded (guard = false)"
            add_notice(item.config, text, about=item.nodeid)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
) -> Generator[None, object, object]:
    monitor = request.config.stash.get(_CURRENT, None)
    if not monitor or fixturedef.scope == "function":
        return (yield)
    with monitor.sharing():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    if not (monitor := item.stash.get(_MONITOR, None)):
        return (yield)
    try:
        yield
    except (Exception, pytest.fail.Exception) as failure:
        if findings := monitor.after_call():
            failure.add_note(WHILE_THE_TEST_RAN + _reported(item, "call", findings))
        raise
    if findings := monitor.after_call():
        pytest.fail(_reported(item, "call", findings), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    try:
        yield
    finally:
        monitor = item.stash.get(_MONITOR, None)
        findings = monitor.after_teardown() if monitor else []
    if findings:
        pytest.fail(_reported(item, "teardown", findings), pytrace=False)


def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Delay the reports, so that an error found as a page closes fails the test itself."""
    may_rerun = item.get_closest_marker("flaky") or item.config.getoption("reruns", None)
    if not suite_of(item) or may_rerun:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = run_without_reporting(item, nextitem)
    call, teardown = reports[-2:]
    if call.when == "call" and call.passed and teardown.failed and item.stash[_MONITOR].failed_late:
        call.outcome, call.longrepr = "failed", teardown.longrepr
        teardown.outcome, teardown.longrepr = "passed", None
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
