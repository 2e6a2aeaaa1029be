"""`assert_keyboard` and `assert_tab_order`, which use a page as a visitor without a mouse does."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from types import EllipsisType
from typing import Any

from playwright.sync_api import Locator, Page

from trivet.browser.awaiting import also_async
from trivet.checks.accessibility import load_axe
from trivet.checks.page_scripts import page_of, require_content, require_page, root_of, shown_frames
from trivet.checks.tab_stops import TabStop, TabWalk, exposing_listeners
from trivet.checks.violations import Accepted, Violation, raise_findings, selectors_of
from trivet.errors import ConfigError
from trivet.findings import Code

_UNREACHABLE = {
    "tabindex": ("it has a negative tabindex", "Remove the tabindex."),
    "unfocusable": ("it handles clicks but cannot take the focus", Code.KEYBOARD_UNREACHABLE.fix),
    "hidden-input": (
        "the input that it labels is hidden from the keyboard",
        "Hide the input with opacity or clip-path, not with display or visibility.",
    ),
    "no-arrows": (
        "its group has one Tab stop, and nothing listens for the arrow keys",
        "Let the arrow keys move the focus within the group, or remove the tabindex.",
    ),
    "skipped": ("the focus skips it", "Look for a script that moves or drops the focus."),
}

_THRESHOLD = 12
"""A colour channel must change by more than this, out of 255, to count as visible."""
_REACTION_SECONDS = 0.25
_INVISIBLE = {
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

_Names = Sequence[str | EllipsisType]


@also_async
def assert_keyboard(page: Page, *, accept: Sequence[Accepted] = ()) -> None:
    """Assert that Tab reaches every control, that nothing traps the focus, and that it is visible.

    While a modal dialog is open, only the dialog is checked. `accept` lists known violations.
    """
    __tracebackhide__ = True
    require_page(page, "assert_keyboard")
    selectors = selectors_of(page, accept)
    require_content(page)
    frames = dict(shown_frames(page.main_frame))
    violations: list[Violation] = []
    with exposing_listeners(page), closing(TabWalk(page, selectors, None)) as walk:
        for frame in frames:
            walk.call(frame, "recordInitialState")
        visibility = _FocusVisibility(walk)
        for stop in walk.stops():
            violations += visibility.violations(stop, frames.get(stop.frame, ""))
        # A trap makes every later control unreachable, so report only the trap.
        if walk.trap:
            violations += _trap_violations(walk.trap)
        else:
            for frame, where in frames.items():
                if not frame.is_detached():
                    violations += [
                        _unreachable(one, where) for one in walk.call(frame, "unreached")
                    ]
    raise_findings(page, violations, accept)


@also_async
def assert_tab_order(target: Page | Locator, names: Sequence[str | EllipsisType]) -> None:
    """Assert the accessible names of the Tab stops of a page, or of those within one element.

    The list is exact, except that `...` stands for any number of stops: `["Skip", ..., "Save"]`.
    """
    __tracebackhide__ = True
    if isinstance(names, str) or not all(name is ... or isinstance(name, str) for name in names):
        raise ConfigError(f'Pass a list of names, such as ["Search", ..., "Save"], not {names!r}.')
    require_content(page_of(target))
    actual = []
    frames_with_axe = set()
    with closing(TabWalk(page_of(target), [], root_of(target)[1])) as walk:
        for stop in walk.stops():
            if not stop.is_in_scope:
                continue
            if stop.frame not in frames_with_axe:
                load_axe(stop.frame)
                frames_with_axe.add(stop.frame)
            name = walk.call(stop.frame, "name")
            if name is not None:
                actual.append(name)
    raise_findings(target, order_violations(names, actual) + _trap_violations(walk.trap), ())


def _unreachable(missed: dict[str, Any], where: str) -> Violation:
    why, hint = _UNREACHABLE[missed["why"]]
    message = f"Tab never reaches {missed['element']}{where}: {why}."
    subject = missed["element"] + where
    return Violation(Code.KEYBOARD_UNREACHABLE, message, hint, missed["selectors"], subject=subject)


def _trap_violations(loop: list[TabStop]) -> list[Violation]:
    if not loop:
        return []
    elements = ", ".join(stop.element for stop in loop[:5])
    if len(loop) > 5:
        elements += ", and more"
    message = f"Tab cannot leave {elements}, even after Escape."
    selectors = [selector for stop in loop for selector in stop.selectors]
    return [Violation(Code.KEYBOARD_TRAP, message, selectors=selectors, subject=loop[0].element)]


class _FocusVisibility:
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
        what, hint = _INVISIBLE[stop.visibility["state"]]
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
    from trivet.checks.image_diff import compare

    deadline = time.monotonic() + seconds
    while True:
        is_last_try = time.monotonic() >= deadline
        now = capture()
        if now != before and compare(before, now, _THRESHOLD).pixels:
            return True
        if is_last_try:
            return False


def order_violations(expected: _Names, stops: Sequence[str]) -> list[Violation]:
    difference = _first_difference(expected, stops)
    if not difference:
        return []
    return [Violation(Code.TAB_ORDER, f"{difference} The Tab stops are: {list(stops)}")]


def _first_difference(expected: _Names, stops: Sequence[str]) -> str | None:
    ends = {0}  # each number of stops that the names so far can match
    for name in expected:
        if isinstance(name, EllipsisType):
            ends = set(range(min(ends), len(stops) + 1))
            continue
        wanted = " ".join(name.split())
        next_ends = {end + 1 for end in ends if end < len(stops) and stops[end] == wanted}
        if not next_ends:
            end = min(ends)
            if len(ends) > 1 or end == len(stops):
                after = f" after {stops[end - 1]!r}" if end else ""
                return f"No stop{after} is named {name!r}."
            return f"Stop {end + 1} is {stops[end]!r}, not {name!r}."
        ends = next_ends
    if len(stops) in ends:
        return None
    return f"Stop {max(ends) + 1}, {stops[max(ends)]!r}, comes after the end of the list."
