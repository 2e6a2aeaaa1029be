"""`assert_keyboard` and `assert_tab_order`, which use a page as a visitor without a mouse does."""

from collections.abc import Sequence
from contextlib import closing
from types import EllipsisType
from typing import Any

from playwright.sync_api import Locator, Page

from trivet.checks.accessibility import load_axe
from trivet.checks.keyboard.focus_visibility import FocusVisibility
from trivet.checks.keyboard.tab_order import order_violations
from trivet.checks.keyboard.tab_stops import TabStop, TabWalk, exposing_listeners
from trivet.checks.page_scripts import page_of, require_content, require_page, root_of, shown_frames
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
        visibility = FocusVisibility(walk)
        for stop in walk.stops():
            violations += visibility.violations(stop, frames.get(stop.frame, ""))
        # A trap makes every later control unreachable, so report only the trap.
        for frame, where in () if walk.trap else frames.items():
            for missed in [] if frame.is_detached() else walk.call(frame, "unreached"):
                violations.append(_unreachable(missed, where))
    raise_findings(page, violations + _trap_violations(walk.trap), accept)


def assert_tab_order(target: Page | Locator, names: Sequence[str | EllipsisType]) -> None:
    """Assert the accessible names of the Tab stops of a page, or of those within one element.

    The list is exact, except that `...` stands for any number of stops: `["Skip", ..., "Save"]`.
    """
    __tracebackhide__ = True
    if isinstance(names, str) or not all(name is ... or isinstance(name, str) for name in names):
        raise ConfigError(f'Pass a list of names, such as ["Search", ..., "Save"], not {names!r}.')
    require_content(page_of(target))
    actual, frames_with_axe = [], set()
    with closing(TabWalk(page_of(target), [], root_of(target)[1])) as walk:
        for stop in walk.stops():
            if stop.is_in_scope and stop.frame not in frames_with_axe:
                load_axe(stop.frame)
                frames_with_axe.add(stop.frame)
            if stop.is_in_scope and (name := walk.call(stop.frame, "name")) is not None:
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
    more = ", and more" if len(loop) > 5 else ""
    message = f"Tab cannot leave {elements}{more}, even after Escape."
    selectors = [selector for stop in loop for selector in stop.selectors]
    return [Violation(Code.KEYBOARD_TRAP, message, selectors=selectors, subject=loop[0].element)]
