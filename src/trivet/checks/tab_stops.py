"""Presses Tab from the top of a page to its end, and yields each element that gets the focus."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.sync_api import ElementHandle, Error, Frame, JSHandle, Page

from trivet.checks.page_scripts import script
from trivet.errors import SetupError

MOST_STOPS = 3000
_MOST_INNER_STOPS = 30
"""Tab can move inside a date field, a video or a closed shadow root with no change of element."""
_FRAME_SWITCH_SECONDS = 0.25


@dataclass(frozen=True)
class TabStop:
    frame: Frame
    number: int
    """Identifies the element within its frame."""
    element: str
    selectors: list[str]
    is_in_scope: bool
    visibility: dict[str, Any]

    @property
    def key(self) -> tuple[Frame, int]:
        return self.frame, self.number


class TabWalk:
    def __init__(self, page: Page, selectors: list[str], scope: ElementHandle | None) -> None:
        self.page = page
        self.trap: list[TabStop] = []
        """The stops of the focus trap that ended `stops`, if there was one."""
        self._selectors = selectors
        self._scope = scope
        self._scope_frame = scope.owner_frame() if scope else None
        self._walkers: dict[Frame, JSHandle] = {}
        self._has_ended = False

    def walker(self, frame: Frame) -> JSHandle:
        if frame not in self._walkers:
            scope = self._scope if frame == self._scope_frame else None
            self._walkers[frame] = frame.evaluate_handle(
                script("dom", "axe", "keyboard_reachability", "focus_visibility", "tab_stops"),
                {"selectors": self._selectors, "scope": scope},
            )
        return self._walkers[frame]

    def call(self, frame: Frame, method: str) -> Any:
        return self.walker(frame).evaluate("(walker, method) => walker[method]()", method)

    def stops(self) -> Iterator[TabStop]:
        """Yield each Tab stop while it has the focus."""
        self.call(self.page.main_frame, "begin")
        seen: list[TabStop] = []
        indexes: dict[tuple[Frame, int], int] = {}
        loop: list[TabStop] | None = None
        repeats = 0
        while len(seen) <= MOST_STOPS:
            # Wait less after each repeat, or finding a trap in a frame would take a minute.
            timeout = _FRAME_SWITCH_SECONDS / (1 + 4 * repeats)
            stop = self._press_tab(seen[-1] if seen else None, timeout)
            if self._has_ended:
                return
            if stop and stop.key not in indexes:
                indexes[stop.key] = len(seen)
                seen.append(stop)
                repeats = 0
                loop = None
                yield stop
                continue
            repeats += 1
            index = indexes[stop.key] if stop else len(seen) - 1
            if repeats <= _MOST_INNER_STOPS and (index == len(seen) - 1 or loop is not None):
                continue
            if self.call(self.page.main_frame, "isHeldByDialog"):
                return
            if loop is not None:
                self.trap = loop
                return
            # Editors capture Tab, and by convention release it after Escape.
            self.page.keyboard.press("Escape")
            repeats = 0
            loop = seen[index:]
        raise SetupError(f"The page has more than {MOST_STOPS} Tab stops, which is the limit.")

    def _press_tab(self, last: TabStop | None, timeout: float) -> TabStop | None:
        """Press Tab, and wait for the focus, which is slow to enter or leave another process."""
        self.page.keyboard.press("Tab")
        deadline = time.monotonic() + timeout
        while True:
            is_last_try = len(self.page.frames) == 1 or time.monotonic() >= deadline
            stop = self._focused_stop()
            has_not_moved = stop and last and stop.frame.parent_frame and stop.key == last.key
            if is_last_try or self._has_ended or (stop and not has_not_moved):
                return stop
            self.page.wait_for_timeout(5)

    def _focused_stop(self) -> TabStop | None:
        frame: Frame | None = self.page.main_frame
        is_in_scope = self._scope is None
        while frame:
            focus = self.call(frame, "readFocus")
            if not focus:
                return None
            if focus == "end":
                self._has_ended = True
                return None
            is_in_scope = is_in_scope or focus["isInScope"]
            if not focus["isFrame"]:
                number, element, selectors = focus["number"], focus["element"], focus["selectors"]
                return TabStop(frame, number, element, selectors, is_in_scope, focus["visibility"])
            iframe = self.walker(frame).evaluate_handle("walker => walker.current()").as_element()
            frame = iframe.content_frame() if iframe else None
            if frame and not frame.url:
                return None
        return None

    def close(self) -> None:
        for frame in self._walkers:
            with suppress(Error):
                self.call(frame, "finish")


@contextmanager
def exposing_listeners(page: Page) -> Iterator[None]:
    """Let the walk see event listeners, which only Chromium's developer tools can list."""
    browser = page.context.browser
    if not browser or browser.browser_type.name != "chromium":
        yield
        return
    session = page.context.new_cdp_session(page)
    try:
        function = script("keyboard_reachability", call="exposeListeners")
        options = {"expression": f"({function})(getEventListeners)", "includeCommandLineAPI": True}
        if "exceptionDetails" in session.send("Runtime.evaluate", options):
            raise SetupError("This Chromium cannot read the page's event listeners. Try another.")
        yield
    finally:
        session.detach()
