"""Collects what the scripts of one context threw or logged, and what their policy refused."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from playwright.sync_api import ConsoleMessage, Page

from trivet.browser.recording import LoggedError, PageError, PolicyViolation, Recording, Setback

AnyError = TypeVar("AnyError", bound=PageError)
_FRAME = re.compile(r"^\s+at .*|^\S*@\S+:\d+:\d+$", re.MULTILINE)
_PLACE = re.compile(r"[a-z]+://\S+:\d+:\d+")
# React's warnings end with a list of components, which looks like a stack.
_WITH_STACK = re.compile(r"(?!Warning:)[\w$.]+(: .*?)?\n    at ", re.DOTALL)
# An exception that the browser made may have no stack. Firefox shows only the class.
_MAYBE_EXCEPTION = re.compile(r"(?P<kind>\w*)(Error|Exception)(: |$)|JSHandle@")
_IS_EXCEPTION = "value => value instanceof Error && `${value.name}: ${value.message}`"


class ScriptFaults:
    def __init__(self) -> None:
        self._errors: list[PageError] = []
        self._logged: list[LoggedError] = []
        self._violations: list[PolicyViolation] = []
        self._details: list[dict[str, Any]] = []
        """What `report_faults.js` said of the errors that have no stack."""
        self._setbacks: defaultdict[Page | None, deque[Setback]] = defaultdict(
            lambda: deque(maxlen=20)
        )
        self._latest: dict[Page | None, PageError] = {}

    def take_into(self, recording: Recording) -> None:
        recording.errors = [self._with_details(error) for error in self._errors]
        recording.logged, recording.violations = self._logged, self._violations
        self._errors, self._logged, self._violations, self._details = [], [], [], []

    def forget_document(self, tab: Page) -> None:
        self._setbacks.pop(tab, None)
        self._latest.pop(tab, None)

    def note_setback(self, tab: Page | None, setback: Setback) -> None:
        self._setbacks[tab].append(setback)

    def add_details(self, details: dict[str, Any]) -> None:
        self._details.append(details)

    def add_violation(self, tab: Page | None, violation: PolicyViolation) -> None:
        self._violations.append(replace(violation, page=violation.page or url_of(tab)))
        if violation.directive in ("connect-src", "default-src"):
            self.note_setback(tab, self._violations[-1])

    def add_error(self, tab: Page | None, error: PageError, place: str = "") -> None:
        """`place` is where it was thrown, in case its stack does not say."""
        self._errors.append(self._in_context(tab, _located(error, place, tab)))

    def add_logged(self, tab: Page | None, error: LoggedError, place: str = "") -> None:
        error = _located(error, place, tab)
        if error.kind == "exception":
            error = self._in_context(tab, error)
        self._logged.append(error)

    def add_console_error(self, message: ConsoleMessage, place: str) -> Callable[[], None] | None:
        """Record it by its looks, as the page may soon be gone. Return how to check those."""
        tab, shown = message.page, {str(argument): argument for argument in message.args}
        stack = next(filter(_WITH_STACK.match, shown), "")
        if stack:
            text = stack.partition("\n    at ")[0]
            self.add_logged(tab, LoggedError(text, stack, kind="exception"), place)
            return None
        guess = plain = LoggedError(message.text)
        looks = next(filter(None, map(_MAYBE_EXCEPTION.match, shown)), None)
        if looks and looks["kind"]:
            guess = LoggedError(looks.string, kind="exception")
        self.add_logged(tab, guess, place)
        if not looks:
            return None
        recorded, argument = self._logged[-1], shown[looks.string]

        def check() -> None:
            text = argument.evaluate(_IS_EXCEPTION)
            if bool(text) != (guess.kind == "exception") and recorded in self._logged:
                self._logged.remove(recorded)
                self.add_logged(tab, LoggedError(text, kind="exception") if text else plain, place)

        return check

    def _in_context(self, tab: Page | None, error: AnyError) -> AnyError:
        """One setback explains one error, however often the page logs or throws that."""
        after, latest = None, self._latest.get(tab)
        if self._setbacks.get(tab):
            after = self._setbacks[tab].pop()
        elif latest and latest.text == error.text:
            after = latest.after
        error = self._latest[tab] = replace(error, after=after)
        return error

    def _with_details(self, error: PageError) -> PageError:
        for details in self._details:
            if details["text"] in error.text:
                self._details.remove(details)
                error = replace(error, content=details.get("content", "")[:500])
                return _located(error, details.get("place", ""))
        return error


def url_of(tab: Page | None) -> str:
    return tab.url if tab and tab.url.startswith("http") else ""


def _located(error: AnyError, place: str, tab: Page | None = None) -> AnyError:
    """Keep the frames that are in a script of the page, and so none of Trivet's wrappers."""
    frames = [frame for frame in _FRAME.findall(error.stack) if _PLACE.search(frame)]
    if not frames and _PLACE.search(place):
        frames = [f"    at {place}"]
    return replace(error, stack="\n".join(frames), page=error.page or url_of(tab))
