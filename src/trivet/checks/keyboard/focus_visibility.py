"""Checks that a visitor can see which element has the focus."""

import time
from collections.abc import Callable
from functools import partial

from trivet.checks.keyboard.tab_stops import TabStop, TabWalk
from trivet.checks.violations import Violation
from trivet.findings import Code

_THRESHOLD = 12
"""A colour channel must change by more than this, out of 255, to count as visible."""
_REACTION_SECONDS = 0.25
_MESSAGES = {
    "plain": ("{element} looks the same with the focus as without", Code.FOCUS_INVISIBLE.fix),
    "hidden": (
        "{element} takes the focus while it is not visible",
        "Show it on focus, or take it out of the Tab order with inert or visibility: hidden.",
    ),
    "in-hidden-box": (
        "The focus goes into {box} while that is not visible",
        "Make it inert, or give it visibility: hidden, while it is closed.",
    ),
    "covered": (
        "{element} takes the focus behind {cover}",
        "Move it out from behind (for a sticky bar, use scroll-padding), or make it inert.",
    ),
}


class FocusVisibility:
    """Decides from styles where it can, and otherwise from screenshots, once for each style."""

    def __init__(self, walk: TabWalk) -> None:
        self._walk = walk
        self._is_visible: dict[str | None, bool] = {}

    def violations(self, stop: TabStop, where: str) -> list[Violation]:
        if stop.visibility["isObvious"]:
            return []
        style = stop.visibility["styleKey"]
        if style is None or style not in self._is_visible:
            self._is_visible[style] = self._screenshots_show_focus(stop)
        if self._is_visible[style]:
            return []
        what, hint = _MESSAGES[stop.visibility["state"]]
        message = f"{what.format(**stop.visibility, element=stop.element)}{where}."
        selectors = [*stop.selectors, *stop.visibility.get("selectors", ())]
        subject = stop.element + where
        return [Violation(Code.FOCUS_INVISIBLE, message, hint, selectors, subject=subject)]

    def _screenshots_show_focus(self, stop: TabStop) -> bool:
        call = partial(self._walk.call, stop.frame)
        region = call("surroundings")
        # The focus cannot be put back in a closed shadow root, or in a menu that closes on blur.
        if not call("hasFocus"):
            return True
        screenshot = self._walk.page.screenshot
        capture = partial(screenshot, clip=region, animations="disabled", scale="css")
        focused = capture()
        # First hide the focus events from the page's scripts, which might open or close things.
        call("blurQuietly")
        is_changed = _changes(capture, focused, seconds=0)
        call("refocusQuietly")
        # A script may be about to draw the focus, or may have drawn it and need a real blur event.
        if is_changed or _changes(capture, focused, _REACTION_SECONDS) or call("isObvious"):
            return True
        is_changed = not call("blur") or _changes(capture, focused, _REACTION_SECONDS)
        call("refocus")
        return is_changed


def _changes(capture: Callable[[], bytes], before: bytes, seconds: float) -> bool:
    from trivet.checks.screenshots.image_diff import compare

    deadline = time.monotonic() + seconds
    while True:
        is_last_try = time.monotonic() >= deadline
        if (now := capture()) != before and compare(before, now, _THRESHOLD).pixels:
            return True
        if is_last_try:
            return False
