"""Calls Playwright beside whatever the test is doing, from a listener or from another thread."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from greenlet import greenlet  # type: ignore[import-untyped]
from playwright.sync_api import BrowserContext, Error

from trivet.browser import async_bridge

_TURN_SECONDS = 1


class Background:
    def __init__(self, context: BrowserContext) -> None:
        self._context = context
        self._is_async = isinstance(context, async_bridge.SyncView)
        if isinstance(context, async_bridge.SyncView):
            self._loop = context.loop
        else:  # the synchronous API marks its loop as running, also between its calls
            self._loop = asyncio.get_running_loop()

    def start(self, work: Callable[[], object], then: Callable[[], object]) -> None:
        """It runs during the test's next call, and ends early if its page or context has gone."""

        def run() -> None:
            try:
                with suppress(Error):
                    work()
            finally:
                then()

        if self._is_async:
            asyncio.run_coroutine_threadsafe(async_bridge.run(run), self._loop)
        else:  # in a greenlet of its own, as Playwright runs a listener
            self._loop.call_soon_threadsafe(lambda: greenlet(run).switch())

    def wait_for_the_driver(self) -> None:
        """From another thread, wait until Playwright's driver has done what it is doing now."""
        has_answered = threading.Event()
        with suppress(RuntimeError):  # the loop has closed
            # The trace viewer hides this call.
            self.start(lambda: self._context.cookies("http://localhost"), has_answered.set)
            has_answered.wait(_TURN_SECONDS)
