"""Checks pages in parallel. A lane is a worker thread with its own Playwright and browser."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from playwright.sync_api import Browser, Error, Playwright, sync_playwright

from trivet.browser.launch import launch
from trivet.docs.crawl.page_timeout import Watchdog
from trivet.docs.crawl.tab import Tab
from trivet.errors import SetupError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
OpenTab = Callable[[Browser, Watchdog], Tab]
_Job = tuple[Callable[[Tab, Any], Any], Any, Future[Any]]
# The browser and Playwright both hold some memory for every page until the tab closes.
_VISITS_PER_TAB = 40
# V8 discards optimised code with its page, so optimise only very hot code, and keep bytecode.
# A young generation that is large enough for a whole page's garbage is rarely collected.
_JS_FLAGS = (
    "--no-maglev --invocation-count-for-turbofan=50000 --no-flush-bytecode --min-semi-space-size=32"
)


@dataclass(frozen=True)
class Unresponsive:
    reason: str


class _Lane:
    def __init__(self, open_tab: OpenTab, timeout: float, env: Mapping[str, str] | None) -> None:
        self._open_tab, self._timeout, self._env = open_tab, timeout, env
        self._browser: Browser | None = None
        self._tab: Tab | None = None
        self.watchdog: Watchdog | None = None

    def work(self, jobs: SimpleQueue[_Job | None]) -> None:
        playwright = None
        while job := jobs.get():
            task, item, future = job
            if future.set_running_or_notify_cancel():
                try:
                    playwright = playwright or sync_playwright().start()
                    future.set_result(self._run_task(playwright, task, item))
                except BaseException as error:
                    future.set_exception(error)
        if playwright:
            self._close_tab()
            if self.watchdog:
                self.watchdog.close()
            playwright.stop()  # this also closes the browser

    def _run_task(self, playwright: Playwright, task: Callable[[Tab, Any], Any], item: Any) -> Any:
        tab = self._ready_tab(playwright)
        is_fresh = tab.visits == 0
        try:
            return task(tab, item)
        except Error as error:
            reason = tab.watchdog.reason
            if not reason and not tab.page.is_closed():
                raise SetupError(f"The browser failed: {error.message}") from None
            self._close_browser()
            # The previous page may have hung as it unloaded. If so, retry in a new tab.
            if is_fresh or tab.has_committed:
                return Unresponsive(reason or "closed its tab")
            return self._run_task(playwright, task, item)
        finally:
            tab.watchdog.pause()

    def _ready_tab(self, playwright: Playwright) -> Tab:
        if self._tab and self._tab.visits >= _VISITS_PER_TAB:
            self._close_tab()
        if self.watchdog and self.watchdog.reason:
            self._close_browser()
        if not self._browser or not self.watchdog:
            self._browser = launch(playwright, args=[f"--js-flags={_JS_FLAGS}"], env=self._env)
            self.watchdog = Watchdog(self._browser, self._timeout)
        self._tab = self._tab or self._open_tab(self._browser, self.watchdog)
        return self._tab

    def _close_tab(self) -> None:
        if self._tab:
            self._tab.watchdog.restart()
            self._tab.close()
            self._tab.watchdog.pause()
        self._tab = None

    def _close_browser(self) -> None:
        self._close_tab()
        if self._browser and self.watchdog:
            self.watchdog.close()
            with suppress(Error):
                self._browser.close()
        self._browser = self.watchdog = None


class Lanes:
    def __init__(
        self, count: int, open_tab: OpenTab, timeout: float, env: Mapping[str, str] | None = None
    ) -> None:
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._futures: list[Future[Any]] = []
        self._lanes = [_Lane(open_tab, timeout, env) for _ in range(count)]
        self._threads: list[threading.Thread] = []

    def __enter__(self) -> Self:
        for lane in self._lanes:
            thread = threading.Thread(target=lane.work, args=[self._jobs], daemon=True)
            thread.start()
            self._threads.append(thread)
        return self

    def __exit__(self, exception_type: object, *_: object) -> None:
        for future in self._futures:
            future.cancel()
        for lane in self._lanes:
            self._jobs.put(None)
            if exception_type and (watchdog := lane.watchdog):
                watchdog.kill_browser("was interrupted")
        for thread in self._threads:
            thread.join()

    def each(
        self, task: Callable[[Tab, Item], Outcome], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Outcome | Unresponsive]]:
        """Run `task` on every item, and yield each item with its outcome as it finishes."""
        waiting: dict[Future[Any], Item] = {Future(): item for item in items}
        self._futures = list(waiting)
        for future, item in waiting.items():
            self._jobs.put((task, item, future))
        for future in as_completed(waiting):
            yield waiting[future], future.result()
