"""Takes charge of the browsers and contexts that a suite's tests open, so that each is watched."""

import json
import os
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn
from weakref import WeakSet

import pytest
from playwright.sync_api import Browser, BrowserContext, BrowserType, Error, Page

from trivet.browser import patch
from trivet.browser.guard import firefox
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.launch import LAUNCH_PROXIES, launch_other, launch_with
from trivet.browser.stand_ins import StandIns
from trivet.browser.system_certificates import browser_environment
from trivet.browser.watched_context import WatchedContext
from trivet.config.application import AppSuite
from trivet.config.base import GUARDABLE_ENGINES
from trivet.config.project import Suite, has_own_servers
from trivet.dependencies.npm_cache import PackageCache, caching_driver_code
from trivet.errors import ConfigError, SetupError
from trivet.plugin import compat
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import State, Wrapper
from trivet.plugin.tab_reuse import TabReusePlugin
from trivet.support.connections import NOT_HTTP, speaks_http
from trivet.support.origins import LOOPBACK_ORIGINS, OriginPattern

_PROXY_FLAG = "it is a proxy itself, and a proxy flag would replace it. Use the `proxy` option"
_PROXY_FLAGS = ("--proxy-server", "--proxy-pac-url", "--proxy-auto-detect", "--no-proxy-server")
_OTHER_ENGINE = "it supports Chromium and Firefox, not {engine}"
_LEAKS = "as a test, it sent this Firefox to a local server, and did not stop the request"
_REMOTE = "a remote browser cannot reach the guard's proxy"
_UNGUARDABLE_METHODS = {
    "connect": _REMOTE,
    "connect_over_cdp": _REMOTE,
    "launch_persistent_context": "a persistent context has a page before it can be watched",
}


@dataclass
class Opened:
    watched: WatchedContext
    engine: BrowserType
    own: OriginPolicy
    """The origins of the suite's servers."""
    is_shared: bool
    """Whether a fixture of wider scope opened it, so that it outlives the test."""
    is_persistent: bool
    """Such a context is a whole browser, which stays open until its owner closes it."""


class BrowsersPlugin:
    """The `patch.Owner` while a suite's test runs."""

    _item: pytest.Item
    _suite: Suite

    def __init__(self, state: State, servers: ServersPlugin, reuse: TabReusePlugin) -> None:
        self._state, self._servers, self._reuse = state, servers, reuse
        self.opened: list[Opened] = []
        """A context stays listed until the end of the test in which it closes."""
        self._guardable: WeakSet[Browser] = WeakSet()
        self._stand_ins: dict[str, StandIns] = {}
        self._is_sharing = False

    def open_contexts(self) -> list[BrowserContext]:
        return [each.watched.context for each in self.opened if not each.watched.is_closed]

    def open_pages(self) -> list[Page]:
        return [page for context in self.open_contexts() for page in context.pages]

    def stand_ins_of(self, suite: Suite) -> StandIns:
        if suite.name not in self._stand_ins:
            self._stand_ins[suite.name] = StandIns(suite.stand_in, PackageCache(project=suite.root))
        return self._stand_ins[suite.name]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            suite = self._state.suite_of(item)
            engine = compat.parameters_of(item).get("browser_name")
            has_browser = "browser" in dict(compat.fixture_scopes(item))
            if suite and engine == "webkit" and has_browser and suite.guards(engine):
                reason = _OTHER_ENGINE.format(engine=engine)
                raise pytest.UsageError(_refusal(suite, reason, engine))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        suite = self._state.suite_of(item)
        if not suite:
            return (yield)
        self._item, self._suite = item, suite
        if not suite.guard:
            self._count_as_unguarded()
        with patch.patched(self):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        __tracebackhide__ = True
        try:
            return (yield)
        finally:
            if self._state.suite_of(item) and not all(one.watched.guard for one in self.opened):
                self._count_as_unguarded()

    def _count_as_unguarded(self) -> None:
        suite = self._suite
        setting = f"guard = {json.dumps(suite.guard)}"
        text = f"Tests of suite '{suite.name}' that ran unguarded ({setting})"
        self._state.add_notice(text, about=self._item.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object]) -> Wrapper:
        if fixturedef.scope == "function":
            return (yield)
        # Only while the driver starts, so that the project's own programs do not inherit it.
        caching = caching_driver_code() if fixturedef.argname == "playwright" else nullcontext()
        with pytest.MonkeyPatch.context() as changes, caching:
            changes.setattr(self, "_is_sharing", True)
            return (yield)

    def launch(self, engine: BrowserType, options: dict[str, Any]) -> Browser:
        problem = _why_unguardable(engine.name, options)
        is_guarded = self._suite.guards(engine.name)
        if problem and is_guarded:
            self._refuse(problem, engine.name)
        launch = partial(patch.unpatched_launch, engine)
        if engine.name == "chromium":
            run, origins = self._state.run, self._origins_of_the_run()
            options["env"] = browser_environment(run, origins, options.get("env"))
            options["args"] = [*self._reuse.chromium_flags(), *(options.get("args") or ())]
            browser = launch_with(launch, engine.executable_path, **options)
        elif is_guarded:
            browser = firefox.launch_guardable(partial(launch_other, launch), **options)
            if not firefox.stops_a_request(browser):
                browser.close()
                self._refuse(_LEAKS, engine.name)
        else:
            return launch_other(launch, **options)
        if not problem:
            self._guardable.add(browser)
            LAUNCH_PROXIES[browser] = options.get("proxy")
        return browser

    def before_unguardable(self, engine: BrowserType, method: str) -> None:
        if self._suite.guards(engine.name):
            self._refuse(_UNGUARDABLE_METHODS[method])

    def new_context(self, browser: Browser, options: dict[str, Any]) -> BrowserContext:
        config, suite = self._state.config, self._suite
        url = self._servers.deployment_of(suite).url
        # A session-scoped fixture may still hold another suite's URL, or the ini file's.
        of_suites = [deployment.url for deployment in self._servers.deployments.values()]
        if has_own_servers(suite):
            url = options.get("base_url") or url
        elif options.get("base_url") in (None, config.getoption("base_url"), *of_suites):
            options["base_url"] = url
        if isinstance(suite, AppSuite) and suite.ignore_https_errors:
            options.setdefault("ignore_https_errors", True)
        config.hook.pytest_trivet_context_args(item=self._item, args=options)
        policy = None
        if suite.guards(browser.browser_type.name):
            if not _is_usable(options.get("proxy")):
                self._refuse(NOT_HTTP)
            if browser not in self._guardable:
                self._refuse("this browser was not launched for a suite's test, or is remote")
            policy = self._policy(url)
        if self._is_sharing:
            watched = WatchedContext.open(browser, policy, **options)
        else:
            watched = self._reuse.open(browser, policy, url, options)
        self._add(watched, browser.browser_type, url)
        return watched.context

    def adopt(self, engine: BrowserType, context: BrowserContext) -> None:
        url = self._servers.deployment_of(self._suite).url
        self._add(WatchedContext(context), engine, url, is_persistent=True)

    def close_contexts(self, *of: Browser | BrowserType) -> None:
        for opened in list(self.opened):
            context = opened.watched.context
            if not opened.watched.is_closed and (opened.engine in of or context.browser in of):
                with suppress(Error):
                    context.close()

    def _policy(self, url: str) -> OriginPolicy:
        suite = self._suite
        allow = [*self._servers.deployment_of(suite).origins, *suite.allow]
        if self._is_sharing:  # one test's markers must not apply to the tests that follow it
            return OriginPolicy.of(url, allow, suite.block)
        marked = [marked_origins(self._item, name) for name in ("allow_origins", "block_origins")]
        return OriginPolicy.of(url, allow, suite.block, *marked)

    def _add(
        self, watched: WatchedContext, engine: BrowserType, url: str, *, is_persistent: bool = False
    ) -> None:
        suite = self._suite
        own = OriginPolicy.of(url, self._servers.deployment_of(suite).origins)
        self.opened.append(Opened(watched, engine, own, self._is_sharing, is_persistent))
        if isinstance(suite, AppSuite) and suite.stand_in:  # a docs suite has its own
            add_stand_ins(self.stand_ins_of(suite), watched.context, suite)
        self._state.config.hook.pytest_trivet_context_created(item=self._item, watched=watched)

    def _refuse(self, reason: str, engine: str = "chromium") -> NoReturn:
        """Stop the run, even if the test catches the exception."""
        message = _refusal(self._suite, reason, engine)
        self._state.fail_run(message)
        self._item.session.shouldfail = "The network guard cannot work."
        raise SetupError(message)

    def _origins_of_the_run(self) -> Iterator[str]:
        """One browser serves every suite, including those whose servers have not started yet."""
        yield from (deployment.url for deployment in self._servers.deployments.values())
        for suite in self._state.project.suites.values():
            yield from suite.allow
            if has_own_servers(suite):
                yield from LOOPBACK_ORIGINS
            for settings in (suite, *getattr(suite, "surfaces", {}).values()):
                url = getattr(settings, "url", None)
                if url:
                    yield url
        for item in self._item.session.items:
            for marker in item.iter_markers("allow_origins"):
                yield from map(str, marker.args)


def marked_origins(item: pytest.Item, marker: str) -> list[str]:
    origins = [text for mark in item.iter_markers(marker) for text in mark.args]
    for text in origins:
        try:
            if not isinstance(text, str):
                raise ValueError(f"give each origin as a string of its own, not {text!r}")
            OriginPattern.parse(text)
        except ValueError as error:
            raise ConfigError(f"@pytest.mark.{marker}: {error}") from None
    return origins


def add_stand_ins(stand_ins: StandIns, context: BrowserContext, suite: Suite) -> None:
    try:
        stand_ins.add_route(context)
    except SetupError as error:
        raise pytest.fail.Exception(f"{suite.heading}: {error}", pytrace=False) from None


def _refusal(suite: Suite, reason: str, engine: str) -> str:
    way_out = "To run unguarded, add guard = false"
    if engine != "chromium":
        others = [name for name in GUARDABLE_ENGINES if name != engine]
        way_out = f"To run {engine} unguarded, add guard = {json.dumps(others)}"
    return f"The network guard cannot work: {reason}. {way_out} to {suite.heading}."


def _is_usable(proxy: dict[str, str] | None) -> bool:
    return not proxy or speaks_http(proxy.get("server", ""))


def _why_unguardable(engine: str, options: dict[str, Any]) -> str | None:
    if engine not in GUARDABLE_ENGINES:
        return _OTHER_ENGINE.format(engine=engine)
    if os.environ.get("SELENIUM_REMOTE_URL"):
        return f"SELENIUM_REMOTE_URL is set, and {_REMOTE}"
    if any(argument.startswith(_PROXY_FLAGS) for argument in options.get("args") or ()):
        return _PROXY_FLAG
    if not _is_usable(options.get("proxy")):
        return NOT_HTTP
    return None
