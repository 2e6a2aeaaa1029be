"""Pressing Tab from the top of a page to its end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from playwright.sync_api import ElementHandle, Error, Frame, JSHandle, Page

from trivet.checks.page_scripts import script
from trivet.errors import SetupError

MOST_STOPS = 3000
_MOST_PARTS = 30
"""Tab moves within a date field, a video or a closed shadow root, and nothing shows it."""
_HANDOVER_SECONDS = 0.25


@dataclass(frozen=True)
class TabStop:
    frame: Frame
    number: int
    """Tells the elements of one frame apart."""
    element: str
    selectors: tuple[str, ...]
    is_in_scope: bool
    sight: dict[str, Any]

    @property
    def key(self) -> tuple[Frame, int]:
        return self.frame, self.number


class TabWalk:
    def __init__(self, page: Page, selectors: list[str], scope: ElementHandle | None) -> None:
        self.page = page
        self.trap: list[TabStop] = []
        """The stops that Tab goes round for ever, once `stops` has ended."""
        self._selectors, self._scope = selectors, scope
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

    def ask(self, frame: Frame, method: str) -> Any:
        return self.walker(frame).evaluate("(walker, method) => walker[method]()", method)

    def stops(self) -> Iterator[TabStop]:
        """Each stop is given while it has the focus."""
        self.ask(self.page.main_frame, "begin")
        seen: list[TabStop] = []
        places: dict[tuple[Frame, int], int] = {}
        loop: list[TabStop] | None = None
        idle = 0
        while len(seen) <= MOST_STOPS:
            # Patience wanes, or a trap in a frame would take a minute to find.
            stop = self._press_tab(seen[-1] if seen else None, _HANDOVER_SECONDS / (1 + 4 * idle))
            if self._has_ended:
                return
            if stop and stop.key not in places:
                places[stop.key] = len(seen)
                seen.append(stop)
                idle, loop = 0, None
                yield stop
                continue
            idle += 1
            place = places[stop.key] if stop else len(seen) - 1
            if idle <= _MOST_PARTS and (place == len(seen) - 1 or loop is not None):
                continue
            if self.ask(self.page.main_frame, "isHeldByDialog"):
                return
            if loop is not None:
                self.trap = loop
                return
            # Editors keep Tab for themselves, and by convention let go of it after Escape.
            self.page.keyboard.press("Escape")
            idle, loop = 0, seen[place:]
        raise SetupError(f"The page has more than {MOST_STOPS} Tab stops, which is the limit.")

    def _press_tab(self, last: TabStop | None, patience: float) -> TabStop | None:
        """The focus passes late to or from a frame in another process, so it is waited for."""
        self.page.keyboard.press("Tab")
        deadline = time.monotonic() + patience
        while True:
            is_last_look = len(self.page.frames) == 1 or time.monotonic() >= deadline
            stop = self._look()
            lingers = stop and last and stop.frame.parent_frame and stop.key == last.key
            if is_last_look or self._has_ended or (stop and not lingers):
                return stop
            self.page.wait_for_timeout(5)

    def _look(self) -> TabStop | None:
        frame: Frame | None = self.page.main_frame
        is_in_scope = self._scope is None
        while frame and (seen := self.ask(frame, "look")):
            if seen == "end":
                self._has_ended = True
                return None
            is_in_scope = is_in_scope or seen["isInScope"]
            if not seen["isFrame"]:
                selectors = tuple(seen["selectors"])
                return TabStop(
                    frame, seen["number"], seen["element"], selectors, is_in_scope, seen["sight"]
                )
            holder = self.walker(frame).evaluate_handle("walker => walker.current()").as_element()
            frame = holder.content_frame() if holder else None
            if frame and not frame.url:
                return None
        return None

    def finish(self) -> None:
        for frame in self._walkers:
            with suppress(Error):
                self.ask(frame, "finish")


@contextmanager
def walking(
    page: Page, selectors: list[str], scope: ElementHandle | None = None
) -> Iterator[TabWalk]:
    walk = TabWalk(page, selectors, scope)
    try:
        yield walk
    finally:
        walk.finish()
