"""Keeps a fixed suite's contexts warm from test to test, and says how often it could not."""

from __future__ import annotations

from collections import Counter
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pytest
from playwright.sync_api import Browser

from trivet.browser.async_bridge import SyncView
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.launch import is_headless_shell
from trivet.browser.reuse import time_and_locale
from trivet.browser.reuse.safe_calls import SAFE_OPTIONS
from trivet.browser.reuse.warm_context import WarmContext
from trivet.browser.reuse.wire import Wire
from trivet.browser.watched_context import WatchedContext
from trivet.config.fixed import FixedSuite
from trivet.config.project import Suite
from trivet.plugin import compat
from trivet.plugin.reuse_hazards import can_see_the_cache, modules_in, needs_independent_tabs
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.state import RunningTest, State
from trivet.plugin.step_aside import playwright_option
from trivet.support.origins import Origin

# A context's new tab then opens in the process that the context has, as in a browser that is busy.
_ONE_PROCESS = "--renderer-process-limit=1"
_MOST_IDLE = 6
"""One for each variant of the largest built-in matrix."""
_FIRST = "none with those options had been made yet"


class _Setup(NamedTuple):
    """Tests can share a context only if they agree in all of this."""

    browser: Browser
    suite: str
    policy: OriginPolicy
    options: str


class TabReusePlugin:
    def __init__(self, state: State, servers: ServersPlugin) -> None:
        self._state, self._servers = state, servers
        self._wires: dict[object, Wire] = {}
        self._wire_of: WeakKeyDictionary[Browser, Wire] = WeakKeyDictionary()
        self._unfit: WeakKeyDictionary[Browser, str] = WeakKeyDictionary()
        self._idle: dict[_Setup, WarmContext] = {}
        """From the least recently used."""
        self._lent: list[tuple[_Setup, WarmContext]] = []
        self._why_fresh: dict[_Setup, str] = {}

    def chromium_flags(self) -> list[str]:
        return [_ONE_PROCESS] if self._tabs_share_a_process else []

    def pytest_trivet_context_created(self, watched: WatchedContext) -> None:
        browser = watched.context.browser
        if self._tabs_share_a_process and browser and browser.browser_type.name == "chromium":
            time_and_locale.keep_as_pages_close(watched.context)

    def open(
        self, browser: Browser, policy: OriginPolicy | None, url: str, options: dict[str, Any]
    ) -> WatchedContext:
        """Open a context that is to close with the running test."""
        test, origin = self._state.test, Origin.of(url)
        assert test
        if not (test.suite and _reuses_tabs(test.suite)):
            return WatchedContext.open(browser, policy, **options)
        reason = self._why_unfit(browser, options)
        if reason or not (policy and origin):
            test.send("fresh context", reason or "the suite has no guard, or no server")
            return WatchedContext.open(browser, policy, **options)
        setup = _Setup(browser, test.suite.name, policy, repr({**options, "responder": None}))
        warm = self._take_idle(setup)
        if not warm:
            deployment = self._servers.deployment_of(test.suite)
            site = deployment.site if Origin.of(deployment.url) == origin else None
            warm = WarmContext(self._wire_of[browser], compat.guid_of(browser), origin, site)
        self._lent.append((setup, warm))
        empty_cache = any(map(can_see_the_cache, [test.item.path, *self._helpers]))
        with warm.lent(empty_cache=empty_cache):
            watched = WatchedContext.open(browser, policy, warm=warm, **options)
        reason = self._why_fresh.pop(setup, _FIRST)
        test.send("fresh context", reason if warm.tests == 1 else "")
        return watched

    def pytest_trivet_report(self, test: RunningTest, report: pytest.TestReport) -> None:
        if report.failed or compat.is_xfail(report):
            for _, warm in self._lent:
                warm.footprint.why_it_stays = "an earlier test failed"
        if report.when != "teardown":
            return
        lent, self._lent = self._lent, []
        for setup, warm in lent:
            reason = warm.footprint.why_it_stays
            if reason or not warm.is_idle or setup in self._idle or self._has_gone(setup.browser):
                self._discard(setup, warm, reason or _FIRST)
            else:
                self._idle[setup] = warm
        for setup in list(self._idle)[:-_MOST_IDLE]:
            reason = f"the tests have more than {_MOST_IDLE} sets of context options"
            self._discard(setup, self._idle.pop(setup), reason)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        sent = (result.received["fresh context"] for result in self._state.results.values())
        tests = [of_its_contexts[0] for of_its_contexts in sent if of_its_contexts]
        reasons = Counter(filter(None, tests))
        if len(tests) < 2 or not reasons:
            return
        # In a tie, the reason that a user can act on says more.
        commonest = max(reasons, key=lambda reason: (reasons[reason], reason != _FIRST))
        terminalreporter.line(
            f"trivet: {len(tests) - reasons.total()} of {len(tests)} tests in fixed suites reused "
            f"a context, and {reasons.total()} had a fresh one "
            f"({reasons[commonest]} because {commonest})."
        )

    def _take_idle(self, setup: _Setup) -> WarmContext | None:
        warm = self._idle.pop(setup, None)
        if warm and (warm.has_lost_its_process or (warm.proxy and warm.proxy.take())):
            self._discard(setup, warm, "an idle context did not stay idle")
            return None
        return warm

    def _has_gone(self, browser: Browser) -> bool:
        """No event tells of a browser whose Playwright has stopped."""
        return not browser.is_connected() or self._wire_of[browser].connection.loop.is_closed()

    def _discard(self, setup: _Setup, warm: WarmContext, reason: str) -> None:
        self._why_fresh[setup] = reason
        warm.discard()

    def _why_unfit(self, browser: Browser, options: dict[str, Any]) -> str:
        if isinstance(browser, SyncView):
            return "Playwright's async API was used"
        if playwright_option(self._state.config, "--tracing") != "off":
            return "--tracing is on"
        for name, value in options.items():
            if name not in SAFE_OPTIONS and name != "responder" and value is not None:
                return f"the context had the option {name}"
        if browser not in self._unfit:
            self._unfit[browser] = self._connect_to(browser)
        return self._unfit[browser]

    def _connect_to(self, browser: Browser) -> str:
        """Return why this browser's contexts cannot be kept, if they cannot."""
        # A full browser remembers more than a command can clear, such as refused permissions.
        if not is_headless_shell(browser):
            return "the browser is not Chromium's headless shell"
        connection = compat.connection_of(browser)
        if not connection:
            return "this version of Playwright does not allow it"
        if connection not in self._wires:
            self._wires[connection] = Wire(partial(compat.tap, connection))
        self._wire_of[browser] = self._wires[connection]
        browser.on("disconnected", self._forget)
        return ""

    def _forget(self, browser: Browser) -> None:
        for setup in [one for one in self._idle if one.browser == browser]:
            self._idle.pop(setup).discard()
        self._why_fresh = {key: why for key, why in self._why_fresh.items() if key[0] != browser}

    @cached_property
    def _tabs_share_a_process(self) -> bool:
        assert self._state.test
        suites = {
            item.path: self._state.suite_of(item) for item in self._state.test.item.session.items
        }
        files = self._helpers | {file for file, suite in suites.items() if suite}
        is_wanted = any(map(_reuses_tabs, suites.values()))
        return is_wanted and not any(map(needs_independent_tabs, files))

    @cached_property
    def _helpers(self) -> set[Path]:
        """The project's modules that have no tests, such as conftest.py."""
        assert self._state.test
        tests = {item.path for item in self._state.test.item.session.items}
        return modules_in(self._state.project.root) - tests


def _reuses_tabs(suite: Suite | None) -> bool:
    return isinstance(suite, FixedSuite) and suite.reuse_tabs
