"""Launches Chromium so that the network guard works, and stops the run where it cannot work."""

import os
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any, NoReturn
from weakref import WeakSet

import pytest
from playwright.sync_api import Browser, BrowserType

from trivet.browser.launch import LAUNCH_PROXIES, launch_with
from trivet.browser.system_certificates import browser_environment
from trivet.config.project import Suite, has_own_servers
from trivet.errors import SetupError
from trivet.plugin.compat import parameters_of
from trivet.plugin.core.summary import fail_run
from trivet.plugin.state import DEPLOYMENTS, project_of, run_of, suite_of
from trivet.support.connections import NOT_HTTP, speaks_http
from trivet.support.origins import LOOPBACK_ORIGINS

_PROXY_FLAG = "it is a proxy itself, and a proxy flag would replace it. Use the `proxy` option"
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


def require_guardable(
    item: pytest.Item, suite: Suite, browser: Browser, context_args: dict[str, Any]
) -> None:
    if not _is_usable(context_args.get("proxy")):
        refuse(item, suite, NOT_HTTP)
    if browser not in _guardable:
        refuse(item, suite, "this browser was not launched for a suite's test, or is remote")


def _is_usable(proxy: dict[str, str] | None) -> bool:
    return not proxy or speaks_http(proxy.get("server", ""))


def _refusal(suite: Suite, reason: str) -> str:
    return (
        f"The network guard cannot work: {reason}. "
        f"To run unguarded, add guard = false to {suite.heading}."
    )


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
        origins = _origins_of_the_run(item.session)
        options["env"] = browser_environment(run_of(item.config), origins, options.get("env"))
        browser = launch_with(partial(_launch, engine), engine.executable_path, **options)
        if not problem:
            _guardable.add(browser)
            LAUNCH_PROXIES[browser] = options.get("proxy")
        return browser

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BrowserType, "launch", launch)
        for method, reason in _UNGUARDABLE_METHODS.items() if suite.guard else ():
            patch.setattr(
                BrowserType, method, lambda *_, why=reason, **__: refuse(item, suite, why)
            )
        return (yield)


def _origins_of_the_run(session: pytest.Session) -> Iterator[str]:
    """One browser serves every suite, including those whose servers have not started yet."""
    yield from (deployment.url for deployment in session.config.stash[DEPLOYMENTS].values())
    for suite in project_of(session.config).suites.values():
        yield from suite.allow
        yield from LOOPBACK_ORIGINS if has_own_servers(suite) else ()
        for settings in (suite, *getattr(suite, "surfaces", {}).values()):
            yield from filter(None, [getattr(settings, "url", None)])
    for item in session.items:
        for marker in item.iter_markers("allow_origins"):
            yield from map(str, marker.args)


def _why_unguardable(engine: str, options: dict[str, Any]) -> str | None:
    if engine != "chromium":
        return f"{_CHROMIUM_ONLY}, not {engine}"
    if os.environ.get("SELENIUM_REMOTE_URL"):
        return f"SELENIUM_REMOTE_URL is set, and {_REMOTE}"
    if any(argument.startswith(_PROXY_FLAGS) for argument in options.get("args") or ()):
        return _PROXY_FLAG
    return None if _is_usable(options.get("proxy")) else NOT_HTTP
