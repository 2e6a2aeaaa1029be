"""Decides from the evidence whether an error follows from a request that failed."""

import re
from collections.abc import Sequence
from http.client import responses
from urllib.parse import urlsplit

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import (
    ASKED_BY_SCRIPTS,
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
# What Chromium throws for a file that did not load, without naming it.
_NOT_LOADED = {
    "Failed to fetch dynamically imported module": ("script", "unknown"),
    "The source image cannot be decoded": ("image",),
    "NetworkError: A network error occurred": ("font",),
    "no supported source": ("media",),
    "'WebAssembly': HTTP status code is not ok": ("fetch",),
    "on 'Cache': Request failed": ("fetch",),
}
_ADDRESS = re.compile(r"(?:[a-z]+://|(?<![^\s'\"(])/)[^\s'\"<>]*[^\s'\"<>.,:)]")
_CANCELLED = re.compile(
    r"(Abort|Cancell?ed)Error\b|Cancell?ed\b|TimeoutError: (signal|The operation) timed out"
)
NOT_JSON = re.compile(r"SyntaxError\b.*JSON", re.DOTALL)
MISTAKE = re.compile(r"(Type|Range|Reference|Eval|URI|Syntax)Error\b|.*React error #")
_IN_A_LISTENER = re.compile(r"at (HTML\w+|SVG\w+Element)\.")
_OF_A_CLIENT = re.compile(r"\w*(Api|Http|Fetch|Request|Response|Client)Error\b", re.IGNORECASE)
# Compiled `async` functions, observables and Angular put many calls under a response's handler.
_UNDER_A_RESPONSE = re.compile(r"at \S*(XMLHttpRequest|WebSocket|Generator|\b_?next |invokeTask)")
_FRAMEWORK_DEPTH = 6


def cause_of(error: PageError, causes: Sequence[Cause]) -> Cause | None:
    """Return what the error provably follows from, or what a logged one most likely does."""
    named = set(_ADDRESS.findall(error.text))
    for cause in causes:
        if _is_named(cause, named, error):
            return cause
    if _NO_RESPONSE.search(error.text):
        return None if isinstance(error.after, ErrorResponse) else error.after
    for candidate in (error.after, *reversed(causes)):
        if isinstance(candidate, ErrorResponse | FailedLoad) and _is_described(candidate, error):
            return candidate
    if isinstance(error.after, ErrorResponse) and NOT_JSON.search(error.text):
        return error.after
    if isinstance(error, LoggedError) and error.after and _is_a_reaction(error, error.after):
        return error.after
    return None


def is_about_the_network(error: LoggedError) -> bool:
    """Only a request can cause these, and each request has a verdict of its own."""
    return bool(_NO_RESPONSE.search(error.text) or _CANCELLED.match(error.text))


def _is_named(cause: Cause, named: set[str], error: PageError) -> bool:
    if isinstance(cause, PolicyViolation):
        is_eval = "eval" in cause.refused and "Content Security Policy" in error.text
        return is_eval or cause.refused in named or f"requires '{cause.refused}'" in error.text
    if cause.url in named:
        return True
    if isinstance(cause, ExternalRequest):
        return False
    is_html_run_as_script = isinstance(cause, FailedLoad) and cause.url == error.location[0]
    if is_html_run_as_script and error.text.startswith("SyntaxError"):
        return True
    return urlsplit(cause.url).path in named


def _is_described(request: ErrorResponse | FailedLoad, error: PageError) -> bool:
    """Whether the error speaks of this kind of file, or of this status."""
    for words, kinds in _NOT_LOADED.items():
        if words in error.text:
            return request.resource_type in kinds
    if not isinstance(request, ErrorResponse) or request.resource_type not in ASKED_BY_SCRIPTS:
        return False
    if "React error #" in error.text:  # whose numbers look like statuses
        return False
    phrase = responses.get(request.status, request.status)
    return bool(re.search(rf"(?<![\w./])({request.status}|{phrase})\b(?! ?ms)", error.whole_text))


def _is_a_reaction(error: LoggedError, setback: Setback) -> bool:
    """An application words its own errors. A mistake in its code is no reaction to a server."""
    if _OF_A_CLIENT.match(error.text):
        return True
    if error.is_late or isinstance(setback, PolicyViolation) or _IN_A_LISTENER.search(error.stack):
        return False
    if MISTAKE.match(error.text):
        # A response that the test made up may well lack what the page reads from it.
        is_made_up = isinstance(setback, ErrorResponse) and setback.caused_by == "test"
        return is_made_up and error.text.startswith("TypeError")
    return not _was_made_while_rendering(error)


def _was_made_while_rendering(error: LoggedError) -> bool:
    """A response's handler is called by the browser, and a component through a whole framework."""
    calls = [frame for frame in error.stack.splitlines() if "at async " not in frame]
    return len(calls) >= _FRAMEWORK_DEPTH and not _UNDER_A_RESPONSE.search(error.stack)
