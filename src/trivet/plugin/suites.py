"""The course of a run: the order of its suites, each test's reports, and its end and summary."""

from __future__ import annotations

import traceback
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from inspect import iscoroutinefunction
from typing import Any

import pytest

from trivet.browser.async_bridge import running_loop
from trivet.config.project import Suite, has_own_servers
from trivet.errors import TrivetError
from trivet.plugin import compat
from trivet.plugin.state import RECORD_INPUT, RunningTest, State, Wrapper
from trivet.redaction.credentials import hide_headers
from trivet.support.text import count_notices, printable

_RESET_BETWEEN_SUITES = ("base_url", "browser", "playwright")


class SuitesPlugin:
    def __init__(self, state: State) -> None:
        self._state = state
        self._teardowns: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: object) -> None:
        compat.worker_input(node)[RECORD_INPUT] = str(self._state.run.record.path)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Wrapper:
        """Run the suites last, since asyncio cannot run in a thread that Playwright has."""
        yield
        names = list(self._state.project.suites)

        def rank(item: pytest.Item) -> int:
            suite = self._state.suite_of(item)
            return names.index(suite.name) if suite else -1

        items.sort(key=rank)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._state.test = RunningTest(item, self._state.suite_of(item))
        return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        try:
            return (yield)
        except TrivetError as error:
            if isinstance(error, AssertionError) or not self._state.suite_of(item):
                raise
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object], request: Any) -> None:
        if fixturedef.argname in _RESET_BETWEEN_SUITES and fixturedef.scope != "function":
            tear_down = partial(compat.tear_down, fixturedef, request)
            self._teardowns[fixturedef.argname].append(tear_down)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> Wrapper:
        try:
            return (yield)
        finally:
            if nextitem:
                self._reset_fixtures(self._state.suite_of(item), self._state.suite_of(nextitem))
                # The synchronous Playwright holds this thread's event loop until it stops.
                if iscoroutinefunction(getattr(nextitem, "function", None)) and running_loop():
                    self._tear_down("playwright")

    def _reset_fixtures(self, old: Suite | None, new: Suite | None) -> None:
        if old is new:
            return
        if any(suite and not has_own_servers(suite) for suite in (old, new)):
            # Otherwise a session-scoped fixture that uses it would keep the old URL.
            self._tear_down("base_url")
        if not new:  # some of xdist's modes do not keep our order
            self._tear_down("playwright")
        elif new.guard != (old.guard if old else False):
            self._tear_down("browser")  # how it is launched depends on the guard

    def _tear_down(self, fixture: str) -> None:
        while self._teardowns[fixture]:
            self._teardowns[fixture].pop()()

    # Not `tryfirst`, so that the wrapper of a suite's conftest.py sees traces without secrets.
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        report = yield
        test = self._state.test
        if not test or test.item is not item:  # a plugin that runs tests in a loop of its own
            test = self._state.test = RunningTest(item, self._state.suite_of(item))
        if report.when == "setup":  # a rerun starts afresh
            test.reports.clear()
        test.reports.append(report)
        item.config.hook.pytest_trivet_report(test=test, report=report, call=call)
        if test.suite:
            report.trivet_suite = test.suite.name
        if test.unsent:
            report.trivet_sent, test.unsent = test.unsent, {}
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Wrapper:
        if not self._state.is_worker:
            result = self._state.results[report.nodeid]
            result.suite = getattr(report, "trivet_suite", result.suite)
            result.reports.append(report)
            # The data may hold secrets, and another plugin may write a whole report to a file.
            for name, values in vars(report).pop("trivet_sent", {}).items():
                result.received[name] += values
        return (yield)

    @pytest.hookimpl(tryfirst=True, specname="pytest_sessionfinish")
    def pytest_sessionfinish_fixtures(self, session: pytest.Session) -> None:
        """Tear down what a run that stopped early has left. pytest would crash on an error there,
        and Python would print it with its secrets.
        """
        if not self._state.has_run:
            return
        try:
            compat.tear_down_every_fixture(session)
        except (Exception, BaseExceptionGroup, pytest.fail.Exception) as error:
            text = hide_headers("".join(traceback.format_exception(error)).rstrip())
            self._state.fail_run(f"A fixture failed in its teardown:\n{text}")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        state = self._state
        if not state.owns_a_run:
            return
        run = state.run
        notices = [(entry["text"], entry["about"]) for entry in run.journal("notices").read()]
        failures = run.journal("failures").read()
        reasons = [entry["text"] for entry in failures if not (state.shard and entry["whole"])]
        if state.shard:
            state.shard.notices = notices
            state.shard.whole_run_failures = [entry["text"] for entry in failures if entry["whole"]]
        if not run.file("failures").parent.is_dir():
            reasons.append(
                f"The work folder {run.workdir} was deleted during the run, and with it the record "
                "of which tests ran and what failed. Do not remove it from a test, a fixture or a "
                "command."
            )
        reasons += run.end()
        state.notices, state.failures = count_notices(notices), list(dict.fromkeys(reasons))
        if reasons and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._state.notices or self._state.failures:
            terminalreporter.section("trivet")
        for text in self._state.notices:
            terminalreporter.line(printable(text), yellow=True)
        for reason in self._state.failures:
            terminalreporter.line(printable(f"FAILED {reason}"), red=True)
