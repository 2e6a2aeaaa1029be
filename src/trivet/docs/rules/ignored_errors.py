"""Recognises page errors that a diagram's syntax error or an aborted request explains."""

import re
from collections.abc import Sequence

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import PageError
from trivet.docs.crawl.observation import Observation
from trivet.renderers.mermaid.library import mermaid_file_at

_PARSE_ERROR = re.compile(
    r"(Parse|Lexical|Lexer) error on line|No diagram type detected|Parsing failed"
    r"|Error at line \d+, column"
)
_UNDEFINED_NAME = re.compile(r"is not defined")
_MISSING_LIBRARY = re.compile(
    r"is not a (function|constructor)|properties of undefined|Invalid script|requires? jQuery"
    r"|dynamically imported module|Script error"
)
_FAILED_REQUEST = re.compile(r"Failed to fetch|NetworkError|Network Error")
# Themes load these on every page, so each explains only errors that mention its own globals.
_STANDALONE = {
    r"googletagmanager|google-analytics|plausible|goatcounter|cloudflareinsights|giscus": (
        r"ga|gtag|dataLayer|plausible|goatcounter"
    ),
    r"highlight\.?js": r"hljs",
}
# Without these, pages fail in many ways. But "is not defined" must name one of their globals.
_LIBRARIES = {r"mathjax": r"MathJax", r"katex": r"katex|renderMath\w+", r"tablesort": r"Tablesort"}


def is_mermaid_parse_error(error: PageError, seen: Observation) -> bool:
    """Whether the error is Mermaid rejecting a diagram, which has a finding of its own."""
    refused = [diagram.error or "" for diagram in seen.diagrams if diagram.state == "refused"]
    first_lines = filter(None, (reason.strip().partition("\n")[0] for reason in refused))
    # `mermaid.run` rejects with a plain object, which has no message to match.
    is_bare = error.text.strip() in ("", "Object", "[object Object]")
    is_mermaids = is_bare or _PARSE_ERROR.search(error.text) or mermaid_file_at(error.location[0])
    return bool(refused and is_mermaids) or any(line in error.text for line in first_lines)


def is_drawing_error(error: PageError, seen: Observation) -> bool:
    """Whether the error is a library refusing a formula or chart, which has its own finding."""
    reasons = (drawing.error.strip().partition("\n")[0] for drawing in seen.drawings)
    return any(reason and reason in error.text for reason in reasons)


def explained_by(error: PageError, blocked: Sequence[ExternalRequest]) -> ExternalRequest | None:
    """Return the aborted request that probably caused the error, if there is one."""
    return next((attempt for attempt in blocked if _explains(attempt, error.text)), None)


def is_standalone(attempt: ExternalRequest) -> bool:
    """Whether the request is for something that no other script needs, such as analytics."""
    return any(re.search(library, attempt.url, re.IGNORECASE) for library in _STANDALONE)


def _explains(attempt: ExternalRequest, text: str) -> bool:
    if attempt.kind != "script":
        return attempt.kind in ("fetch", "xhr") and bool(_FAILED_REQUEST.search(text))
    is_undefined_name = bool(_UNDEFINED_NAME.search(text))
    for library, names in (_STANDALONE | (_LIBRARIES if is_undefined_name else {})).items():
        if re.search(library, attempt.url, re.IGNORECASE):
            return bool(re.search(rf"\b({names})\b", text))
    return is_undefined_name or bool(_MISSING_LIBRARY.search(text))
