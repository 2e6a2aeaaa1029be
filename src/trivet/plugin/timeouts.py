"""Applies a suite's time-outs to its contexts, and to `expect` while its tests run."""

from contextlib import ExitStack

import pytest

from trivet.browser.watched_context import WatchedContext
from trivet.config.project import Suite
from trivet.plugin.state import State, Wrapper


class TimeoutsPlugin:
    def __init__(self, state: State) -> None:
        self._state = state
        self._suite: Suite | None = None
        self._undo = ExitStack()
        state.config.add_cleanup(self._undo.close)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        __tracebackhide__ = True
        suite = self._state.suite_of(item)
        # Only as a suite begins, so that a fixture's own `expect.set_options` stays in force.
        if suite is not self._suite:
            self._suite = suite
            self._undo.close()
            if suite and suite.timeouts.expect:
                self._set_for_expect(suite.timeouts.expect)
        return (yield)

    def _set_for_expect(self, milliseconds: float) -> None:
        from playwright import async_api, sync_api

        for expect in (sync_api.expect, async_api.expect):
            self._undo.callback(vars(expect).update, dict(vars(expect)))
            expect.set_options(timeout=milliseconds)

    @pytest.hookimpl(tryfirst=True)
    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        suite = self._state.suite_of(item)
        if suite:
            suite.timeouts.apply_to(watched.context)
