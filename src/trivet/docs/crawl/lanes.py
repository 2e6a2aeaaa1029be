"""Checks pages in parallel. A lane is a worker thread with its own Playwright and browser."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Self, TypeVar

from playwright.sync_api import Browser, Error, Playwright, sync_playwright

from trivet.browser.launch import launch
from trivet.docs.crawl.page_timeout import Watchdog
from trivet.errors import SetupError

if TYPE_CHECKING:
    from trivet.docs.crawl.tab import Tab

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
OpenTab = Callable[[Browser, Watchdog], "Tab"]
_Job = tuple[Callable[["_Lane"], Any], Future[Any]]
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
    def __init__(self, timeout: float, env: Mapping[str, str] | None) -> None:
        self._timeout, self._env = timeout, env
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._tab: Tab | None = None
        self.watchdog: Watchdog | None = None

    def work(self, jobs: SimpleQueue[_Job | None]) -> None:
        with suppress(Exception):  # the first job tries again, and reports the reason
            self._ready_browser()
        while job := jobs.get():
            work, future = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(self))
                except BaseException as error:
                    future.set_exception(error)
        if self._playwright:
            self.close_tab()
            if self.watchdog:
                self.watchdog.close()
            self._playwright.stop()  # this also closes the browser

    def run(self, open_tab: OpenTab, task: Callable[[Tab, Any], Any], item: Any) -> Any:
        if self._tab and self._tab.visits >= _VISITS_PER_TAB:
            self.close_tab()
        self._ready_browser()
        tab = self._tab = self._tab or self._in_a_live_browser(open_tab)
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
            return self.run(open_tab, task, item)
        finally:
            tab.watchdog.pause()

    def browser_version(self) -> str:
        session = self._in_a_live_browser(lambda browser, _: browser.new_browser_cdp_session())
        about = session.send("Browser.getVersion")
        return f"{about['product']} {about['revision']}"

    def _in_a_live_browser(self, work: Callable[[Browser, Watchdog], Outcome]) -> Outcome:
        """A browser may have ended while it waited for the next scan."""
        try:
            return work(*self._ready_browser())
        except Error:
            self._close_browser()
        return work(*self._ready_browser())

    def _ready_browser(self) -> tuple[Browser, Watchdog]:
        self._playwright = self._playwright or sync_playwright().start()
        if self.watchdog and self.watchdog.reason:
            self._close_browser()
        if not self._browser or not self.watchdog:
            flags = [f"--js-flags={_JS_FLAGS}"]
            self._browser = launch(self._playwright, args=flags, env=self._env)
            self.watchdog = Watchdog(self._browser, self._timeout)
        return self._browser, self.watchdog

    def close_tab(self) -> None:
        if self._tab:
            self._tab.watchdog.restart()
            self._tab.close()
            self._tab.watchdog.pause()
        self._tab = None

    def _close_browser(self) -> None:
        self.close_tab()
        if self._browser and self.watchdog:
            self.watchdog.close()
            with suppress(Error):
                self._browser.close()
        self._browser = self.watchdog = None


class Lanes:
    """Up to `count` lanes. Their browsers outlive a scan, and their tabs do not."""

    def __init__(self, count: int, timeout: float, env: Mapping[str, str] | None = None) -> None:
        self._count, self._timeout, self._env = count, timeout, env
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._futures: list[Future[Any]] = []
        self._lanes: dict[_Lane, threading.Thread] = {}
        self._open_tab: OpenTab | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for _lane in self._lanes:
            self._jobs.put(None)
        for thread in self._lanes.values():
            thread.join()

    def start(self, count: int) -> None:
        """Have this many browsers start in the background, if they are not running already."""
        while len(self._lanes) < min(count, self._count):
            lane = _Lane(self._timeout, self._env)
            self._lanes[lane] = threading.Thread(target=lane.work, args=[self._jobs], daemon=True)
            self._lanes[lane].start()

    @contextmanager
    def tabs(self, open_tab: OpenTab) -> Iterator[None]:
        """Give `each` its tabs from `open_tab`, and close them at the end."""
        self._open_tab = open_tab
        try:
            yield
        except BaseException:
            for future in self._futures:
                future.cancel()
            for lane in self._lanes:
                watchdog = lane.watchdog
                if watchdog:
                    watchdog.kill_browser("was interrupted")
            raise
        finally:
            self._close_tabs()

    def browser_version(self) -> str:
        self.start(1)
        return str(self._submit(_Lane.browser_version).result())

    def each(
        self, task: Callable[[Tab, Item], Outcome], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Outcome | Unresponsive]]:
        """Start `task` on every item now, and yield each with its outcome as it finishes."""
        assert self._open_tab
        self.start(len(items))
        run = partial(_Lane.run, open_tab=self._open_tab, task=task)
        waiting = {self._submit(partial(run, item=item)): item for item in items}
        self._futures = [*(future for future in self._futures if not future.done()), *waiting]
        return ((waiting[future], future.result()) for future in as_completed(waiting))

    def _submit(self, work: Callable[[_Lane], Any]) -> Future[Any]:
        future = Future[Any]()
        self._jobs.put((work, future))
        return future

    def _close_tabs(self) -> None:
        # A lane that waits here cannot take a second of these jobs, so each lane gets one.
        everyone = threading.Barrier(len(self._lanes) or 1)

        def close(lane: _Lane) -> None:
            try:
                lane.close_tab()
            finally:
                everyone.wait()

        for future in [self._submit(close) for _ in self._lanes]:
            future.result()
