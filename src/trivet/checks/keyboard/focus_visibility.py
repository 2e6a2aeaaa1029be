"""Whether a visitor can see which element has the focus."""

import time
from collections.abc import Callable
from functools import partial

from trivet.checks.keyboard.tab_stops import TabStop, TabWalk
from trivet.checks.violations import Violation
from trivet.findings import Code

_FAINTEST = 12
"""The least change of a colour channel, of 255, that is taken to be seen."""
_REACTION_SECONDS = 0.25
_WORDING = {
    "plain": ("{element} looks the same with the focus as without", Code.FOCUS_INVISIBLE.fix),
    "hidden": (
        "{element} takes the focus while it is out of sight",
        "Show it on focus, or take it out of the Tab order with inert or visibility: hidden.",
    ),
    "put-away": (
        "The focus goes into {holder} while that is out of sight",
        "Make it inert, or give it visibility: hidden, while it is closed.",
    ),
    "covered": (
        "{element} takes the focus behind {cover}",
        "Keep it clear of the cover, for a sticky bar with scroll-padding, or make it inert.",
    ),
}


class FocusVisibility:
    """Styles settle the plain cases. Pixels settle the rest, once for each look of control."""

    def __init__(self, walk: TabWalk) -> None:
        self._walk = walk
        self._is_seen: dict[str | None, bool] = {}

    def violations(self, stop: TabStop, where: str) -> list[Violation]:
        if stop.sight["isObvious"]:
            return []
        look = stop.sight["look"]
        if look is None or look not in self._is_seen:
            self._is_seen[look] = self._pixels_show_it(stop)
        if self._is_seen[look]:
            return []
        what, hint = _WORDING[stop.sight["state"]]
        message = f"{what.format(**stop.sight, element=stop.element)}{where}."
        selectors = [*stop.selectors, *stop.sight.get("selectors", ())]
        return [Violation(Code.FOCUS_INVISIBLE, message, hint, selectors)]

    def _pixels_show_it(self, stop: TabStop) -> bool:
        ask = partial(self._walk.ask, stop.frame)
        region = ask("surroundings")
        # In a closed shadow root, or a menu that closes without it, the focus cannot return.
        if not ask("hasFocus"):
            return True
        capture = partial(
            self._walk.page.screenshot, clip=region, animations="disabled", scale="css"
        )
        focused = capture()
        # At first the page's scripts are not told, since they might open and close things.
        ask("blurQuietly")
        is_changed = _changes(capture, focused, seconds=0)
        ask("refocusQuietly")
        # A script may still be about to draw the focus, or has drawn it and must be told.
        if is_changed or _changes(capture, focused, _REACTION_SECONDS) or ask("isObvious"):
            return True
        is_changed = not ask("blur") or _changes(capture, focused, _REACTION_SECONDS)
        ask("refocus")
        return is_changed


def _changes(capture: Callable[[], bytes], before: bytes, seconds: float) -> bool:
    from trivet.checks.screenshots.image_diff import compare

    deadline = time.monotonic() + seconds
    while True:
        is_last_look = time.monotonic() >= deadline
        if (now := capture()) != before and compare(before, now, _FAINTEST).pixels:
            return True
        if is_last_look:
            return False
