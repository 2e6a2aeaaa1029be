"""Decides from the evidence whether an error follows from a request that failed."""

import re
from collections.abc import Sequence

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import (
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
    Setback,
)

Cause = Setback | ExternalRequest
# What Chromium, Firefox, WebKit and axios throw for a request that got no response.
_NO_RESPONSE = re.compile(
    r"^TypeError: (Failed to fetch(?! dynamically)|network error|Load failed|NetworkError when)"
    r"|: (Failed to fetch|Network Error)$|^NetworkError: Failed to execute 'send'"
)
_CANCELLED = re.compile(r"(Abort|Cancell?ed)Error\b|Cancell?ed\b")
_MISTAKE = re.compile(r"(Type|Range|Reference|Eval|URI|Syntax)Error\b(?!.*JSON)|.*React error #")
_IN_A_LISTENER = re.compile(r"at (HTML\w+|SVG\w+Element)\.")


def cause_of(error: PageError, causes: Sequence[Cause]) -> Cause | None:
    """Return what the error provably follows from, or what a logged one most likely does."""
    named = set(re.findall(r"[a-z]+://[^\s'\"<>]*[^\s'\"<>.,)]", error.text))
    for cause in causes:
        if isinstance(cause, PolicyViolation):
            if cause.refused in named or _is_refused_eval(error, cause):
                return cause
        elif cause.url in named or _is_html_run_as_script(error, cause):
            return cause
    if not error.after:
        return None
    if _NO_RESPONSE.search(error.text):
        return None if isinstance(error.after, ErrorResponse) else error.after
    if isinstance(error, LoggedError) and _is_a_reaction(error, error.after):
        return error.after
    return None


def is_about_the_network(error: LoggedError) -> bool:
    """Only a request can cause these, and each request has a verdict of its own."""
    return bool(_NO_RESPONSE.search(error.text) or _CANCELLED.match(error.text))


def _is_refused_eval(error: PageError, violation: PolicyViolation) -> bool:
    return "eval" in violation.refused and "Content Security Policy" in error.text


def _is_html_run_as_script(error: PageError, cause: Cause) -> bool:
    is_unusable = isinstance(cause, FailedLoad) and cause.url == error.location[0]
    return is_unusable and error.text.startswith("SyntaxError")


def _is_a_reaction(error: LoggedError, setback: Setback) -> bool:
    """An application words its own errors. A mistake in its code is no reaction to a server."""
    if isinstance(setback, ErrorResponse) and re.search(rf"\b{setback.status}\b", error.text):
        return True
    if isinstance(setback, PolicyViolation) or _IN_A_LISTENER.search(error.stack):
        return False
    if not _MISTAKE.match(error.text):
        return True
    # A response that the test made up may well lack what the page reads from it.
    is_made_up = isinstance(setback, ErrorResponse) and setback.caused_by == "test"
    return is_made_up and error.text.startswith("TypeError")
