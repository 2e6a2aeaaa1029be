"""What a visitor without a mouse meets: the order of Tab, its reach, and the sight of the focus."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import EllipsisType

from playwright.sync_api import Locator, Page

from trivet.checks.accessibility import load_axe
from trivet.checks.keyboard.focus_visibility import FocusVisibility
from trivet.checks.keyboard.tab_order import order_violations
from trivet.checks.keyboard.tab_stops import TabStop, walking
from trivet.checks.page_scripts import (
    page_of,
    require_content,
    require_page,
    root_of,
    script,
    shown_frames,
)
from trivet.checks.violations import Accepted, Violation, raise_findings, selectors_of
from trivet.errors import ConfigError, SetupError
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
        "Move the focus within the group on the arrow keys, or remove the tabindex.",
    ),
    "skipped": ("the focus passes over it", "Look for a script that moves or drops the focus."),
}


def assert_keyboard(page: Page, *, accept: Sequence[Accepted] = ()) -> None:
    """Walk the page by Tab: every control is reached, nothing traps the focus, and it is seen.

    While a modal dialog is open, only the dialog is walked. `accept` lists known faults.
    """
    __tracebackhide__ = True
    require_page(page, "assert_keyboard")
    selectors = selectors_of(page, accept)
    require_content(page)
    frames = dict(shown_frames(page.main_frame))
    violations: list[Violation] = []
    with _listeners_shown(page), walking(page, selectors) as walk:
        for frame in frames:
            walk.ask(frame, "survey")
        sight = FocusVisibility(walk)
        for stop in walk.stops():
            violations += sight.violations(stop, frames.get(stop.frame, ""))
        # Whatever lies beyond a trap is out of reach for that one reason.
        for frame, where in () if walk.trap else frames.items():
            for seen in [] if frame.is_detached() else walk.ask(frame, "unreached"):
                why, hint = _UNREACHABLE[seen["why"]]
                message = f"Tab never reaches {seen['element']}{where}: {why}."
                violations.append(
                    Violation(Code.KEYBOARD_UNREACHABLE, message, hint, seen["selectors"])
                )
    raise_findings(page, violations + _trapped(walk.trap), accept)


def assert_tab_order(target: Page | Locator, names: Sequence[str | EllipsisType]) -> None:
    """Assert the accessible names of the Tab stops of a page, or of those within one element.

    The list is exact, except that `...` stands for any run of stops: `["Skip", ..., "Save"]`.
    """
    __tracebackhide__ = True
    if isinstance(names, str) or not all(name is ... or isinstance(name, str) for name in names):
        raise ConfigError(f'Give a list of names, such as ["Search", ..., "Save"], not {names!r}.')
    require_content(page_of(target))
    met, prepared = [], set()
    with walking(page_of(target), [], root_of(target)[1]) as walk:
        for stop in walk.stops():
            if stop.is_in_scope and stop.frame not in prepared:
                load_axe(stop.frame)
                prepared.add(stop.frame)
            if stop.is_in_scope and (name := walk.ask(stop.frame, "name")) is not None:
                met.append(name)
    raise_findings(target, order_violations(names, met) + _trapped(walk.trap), ())


@contextmanager
def _listeners_shown(page: Page) -> Iterator[None]:
    """Only Chromium's own tools can tell which elements listen for clicks and keys."""
    browser = page.context.browser
    if not browser or browser.browser_type.name != "chromium":
        yield
        return
    session = page.context.new_cdp_session(page)
    try:
        function = script("keyboard_reachability", call="lendListeners")
        expression = f"({function})(getEventListeners)"
        options = {"expression": expression, "includeCommandLineAPI": True}
        if "exceptionDetails" in session.send("Runtime.evaluate", options):
            raise SetupError("This Chromium cannot read the page's event listeners. Try another.")
        yield
    finally:
        session.detach()


def _trapped(loop: list[TabStop]) -> list[Violation]:
    if not loop:
        return []
    elements = ", ".join(stop.element for stop in loop[:5])
    more = ", and more" if len(loop) > 5 else ""
    message = f"Tab cannot leave {elements}{more}, even after Escape."
    selectors = [selector for stop in loop for selector in stop.selectors]
    return [Violation(Code.KEYBOARD_TRAP, message, selectors=selectors)]
