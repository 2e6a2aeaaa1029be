"""Collects what the scripts of one context threw or logged, and what their policy refused."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from playwright.sync_api import ConsoleMessage, Page

from trivet.browser.consequences import MISTAKE, NOT_JSON
from trivet.browser.recording import LoggedError, PageError, PolicyViolation, Recording, Setback

AnyError = TypeVar("AnyError", bound=PageError)
_FRAME = re.compile(r"^\s+at .*|^\S*@\S+:\d+:\d+$", re.MULTILINE)
_PLACE = re.compile(r"[a-z]+://\S+:\d+:\d+")
# React's warnings end with a list of components, which looks like a stack.
_WITH_STACK = re.compile(r"(?!Warning:)[\w$.]+(: .*?)?\n    at ", re.DOTALL)
_LIKELY_EXCEPTION = re.compile(r"\w+(Error|Exception)(: |$)")
# The browser's own exceptions may have no stack. Some show only a class, or have an odd name.
_MAYBE_EXCEPTION = re.compile(r"\w*(Error|Exception)\b|JSHandle@|[\w$]+$|\S.*\n    at ")
_IS_EXCEPTION = "value => value instanceof Error && `${value.name}: ${value.message}`"
_REACTION_SECONDS = 1


class ScriptFaults:
    def __init__(self) -> None:
        self.is_latest_data_made_up = False
        """Whether the test supplied the latest response that a script asked for."""
        self._errors: list[PageError] = []
        self._logged: list[LoggedError] = []
        self._violations: list[PolicyViolation] = []
        self._details: list[dict[str, Any]] = []
        """What `report_faults.js` said of the errors that have no stack."""
        self._expected: list[tuple[Page, str]] = []
        """The errors of workers that their tabs have told of. Playwright hears of them later."""
        self._setbacks: defaultdict[Page | None, deque[Setback]] = defaultdict(
            lambda: deque(maxlen=20)
        )
        self._reacts_until: dict[Page | None, float] = {}
        self._latest: dict[Page | None, PageError] = {}

    def take_into(self, recording: Recording) -> None:
        self._expected = self.unheard()
        recording.errors = [self._with_details(error) for error in self._errors]
        recording.logged, recording.violations = self._logged, self._violations
        self._errors, self._logged, self._violations = [], [], []
        # A worker's error may come just after its details. Older ones were handled.
        self._details = [{**one, "is_old": True} for one in self._details if "is_old" not in one]

    def expect_from_a_worker(self, tab: Page, text: str) -> None:
        self._expected.append((tab, text))

    def withdraw_expected(self, tab: Page, text: str) -> None:
        if (tab, text) in self._expected:
            self._expected.remove((tab, text))

    def unheard(self) -> list[tuple[Page, str]]:
        """They are counted, since Playwright words a thrown object otherwise than the page."""
        return self._expected[len(self._errors) :]

    def add_unheard(self) -> None:
        """Playwright never hears of an error if the page ends the worker at once."""
        for tab, text in self.unheard():
            if not tab.is_closed():  # or else it may have gone before it said "handled"
                self.add_error(tab, PageError(text, ""))
        self._expected = []

    def forget_document(self, tab: Page) -> None:
        self._expected = [one for one in self._expected if one[0] != tab]
        self._setbacks.pop(tab, None)
        self._latest.pop(tab, None)

    def note_setback(self, tab: Page | None, setback: Setback) -> None:
        self._setbacks[tab].append(setback)
        self._reacts_until[tab] = time.time() + _REACTION_SECONDS

    def note_input(self, tab: Page) -> None:
        self._reacts_until.pop(tab, None)

    def add_details(self, details: dict[str, Any]) -> None:
        self._details.append(details)

    def add_violation(self, tab: Page | None, violation: PolicyViolation) -> None:
        self._violations.append(replace(violation, page=violation.page or url_of(tab)))
        if violation.directive in ("connect-src", "default-src"):
            self.note_setback(tab, self._violations[-1])

    def add_error(self, tab: Page | None, error: PageError, place: str = "") -> None:
        """`place` is where it was thrown, in case its stack does not say."""
        self._errors.append(self._in_context(tab, _located(error, place, tab)))

    def add_logged(
        self, tab: Page | None, error: LoggedError, place: str = "", logged_at: float = 0
    ) -> None:
        """`logged_at` is by the browser's clock, since a test that sleeps delays its events."""
        error = _located(error, place, tab)
        if self.is_latest_data_made_up and NOT_JSON.search(error.text):
            error = replace(error, kind="message")
        # A page may well handle its own errors in one listener, but not a mistake in its code.
        if error.is_silenced and not MISTAKE.match(error.text):
            error = replace(error, kind="message")
        if error.kind == "exception":
            is_late = min(logged_at, time.time()) > self._reacts_until.get(tab, -1)
            error = self._in_context(tab, replace(error, is_late=is_late))
        self._logged.append(error)

    def add_console_error(self, message: ConsoleMessage, place: str) -> Callable[[], None] | None:
        """Record it by its looks, as the page may soon be gone. Return how to check those."""
        tab, shown = message.page, {str(argument): argument for argument in message.args}
        logged_at = getattr(message, "timestamp", 0) / 1000  # older versions of Playwright lack it
        stack = next(filter(_WITH_STACK.match, shown), "")
        if stack:
            text = stack.partition("\n    at ")[0]
            self.add_logged(tab, LoggedError(text, stack, kind="exception"), place, logged_at)
            return None
        guess = plain = LoggedError(message.text)
        likely = next(filter(_LIKELY_EXCEPTION.match, shown), "")
        if likely:
            guess = LoggedError(likely, kind="exception")
        self.add_logged(tab, guess, place, logged_at)
        recorded, candidates = self._logged[-1], list(filter(_MAYBE_EXCEPTION.match, shown))

        def check() -> None:
            found = plain
            for looks in candidates:
                text = shown[looks].evaluate(_IS_EXCEPTION)
                if text:
                    found = LoggedError(text, looks, kind="exception")
                    break
            if recorded not in self._logged:
                return
            self._logged.remove(recorded)
            if recorded.after:
                self._setbacks[tab].append(recorded.after)
            self.add_logged(tab, replace(found, page=recorded.page), place, logged_at)

        return check if candidates else None

    def _in_context(self, tab: Page | None, error: AnyError) -> AnyError:
        """One setback explains one error, however often the page logs or throws that."""
        after, latest = None, self._latest.get(tab)
        if self._setbacks.get(tab):
            after = self._setbacks[tab].pop()
        elif latest and latest.text == error.text:
            after, error = latest.after, replace(error, is_late=latest.is_late)
        error = self._latest[tab] = replace(error, after=after)
        return error

    def _with_details(self, error: PageError) -> PageError:
        for details in self._details:
            text = details["text"]
            # Playwright puts an object's `name` before its class, and an array's length after it.
            if re.fullmatch(rf"(.*: )?{re.escape(text)}(\(\d+\))?", error.text, re.DOTALL):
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
