"""Launches Chromium so that the network guard works, and stops the run where it cannot work."""

import os
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any, NoReturn
from weakref import WeakSet

import pytest
from playwright.sync_api import Browser, BrowserType

from trivet.browser.launch import launch_with
from trivet.config.project import Suite
from trivet.errors import SetupError
from trivet.plugin.compat import parameters_of, register_fixture
from trivet.plugin.core.summary import fail_run
from trivet.plugin.state import suite_at, suite_of

OWN_PROXY = "it is a proxy itself, and your proxy would replace it"
_CHROMIUM_ONLY = "it supports Chromium only"
_REMOTE = "a remote browser cannot reach the guard's proxy"
_UNGUARDABLE_METHODS = {
    "connect": _REMOTE,
    "connect_over_cdp": _REMOTE,
    "launch_persistent_context": "a persistent context has a page before it can be watched",
}
_PROXY_FLAGS = ("--proxy-server", "--proxy-pac-url", "--proxy-auto-detect", "--no-proxy-server")
_guardable: WeakSet[Browser] = WeakSet()
_launch = BrowserType.launch


def refuse(item: pytest.Item, suite: Suite, reason: str) -> NoReturn:
    """Stop the run, even if the test catches the exception."""
    fail_run(item.config, _refusal(suite, reason))
    item.session.shouldfail = "The network guard cannot work."
    raise SetupError(_refusal(suite, reason))


def require_guardable(item: pytest.Item, suite: Suite, browser: Browser) -> None:
    if browser not in _guardable:
        refuse(item, suite, "this browser was not launched for a suite's test, or is remote")


def _refusal(suite: Suite, reason: str) -> str:
    return (
        f"The network guard cannot work: {reason}. "
        f"To run unguarded, add guard = false to {suite.heading}."
    )


def pytest_collectstart(collector: pytest.Collector) -> None:
    if (suite := suite_at(collector)) and suite.guard:
        register_fixture(name="browser", func=_browser, node=collector, scope="session")


def _browser(browser: Browser, launch_browser: Callable[[], Browser]) -> Iterator[Browser]:
    """pytest-playwright's browser, or a new one if a test outside the suites launched that one."""
    if browser in _guardable:
        yield browser
    else:
        with launch_browser() as second:
            yield second


def pytest_collection_finish(session: pytest.Session) -> None:
    for item in session.items:
        engine = parameters_of(item).get("browser_name")
        if engine not in (None, "chromium") and (suite := suite_of(item)) and suite.guard:
            raise pytest.UsageError(_refusal(suite, f"{_CHROMIUM_ONLY}, not {engine}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if not (suite := suite_of(item)):
        return (yield)

    def launch(engine: BrowserType, **options: Any) -> Browser:
        problem = _why_unguardable(engine.name, options)
        if problem and suite.guard:
            refuse(item, suite, problem)
        if engine.name != "chromium":
            return _launch(engine, **options)
        browser = launch_with(partial(_launch, engine), engine.executable_path, **options)
        if not problem:
            _guardable.add(browser)
        return browser

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BrowserType, "launch", launch)
        for method, reason in _UNGUARDABLE_METHODS.items() if suite.guard else ():
            patch.setattr(
                BrowserType, method, lambda *_, why=reason, **__: refuse(item, suite, why)
            )
        return (yield)


def _why_unguardable(engine: str, options: dict[str, Any]) -> str | None:
    if engine != "chromium":
        return f"{_CHROMIUM_ONLY}, not {engine}"
    if os.environ.get("SELENIUM_REMOTE_URL"):
        return f"SELENIUM_REMOTE_URL is set, and {_REMOTE}"
    if options.get("proxy") or any(a.startswith(_PROXY_FLAGS) for a in options.get("args") or ()):
        return OWN_PROXY
    return None
