"""Which of a page's errors are no fault of the page's own."""

import re
from collections.abc import Sequence

from trivet.browser.network_guard.allowed_origins import ExternalRequest
from trivet.browser.page_errors import PageError
from trivet.docs.crawl.observation import Observation
from trivet.renderers.mermaid.cdn_urls import mermaid_file_at

_FROM_THE_PARSER = re.compile(
    r"(Parse|Lexical|Lexer) error on line|No diagram type detected|Parsing failed"
)
_LACKS_A_NAME = re.compile(r"is not defined")
_LACKS_A_LIBRARY = re.compile(
    r"is not a (function|constructor)|properties of undefined|Invalid script|requires? jQuery"
    r"|dynamically imported module|Script error"
)
_LACKS_AN_ANSWER = re.compile(r"Failed to fetch|NetworkError|Network Error")
# Themes load these on every page. If they excused any error, no error would ever count.
_STANDALONE = {
    r"googletagmanager|google-analytics|plausible|goatcounter|cloudflareinsights|giscus": (
        r"ga|gtag|dataLayer|plausible|goatcounter"
    ),
    r"highlight\.?js": r"hljs",
}
# Pages build on these, so their absence shows in many ways; but the names they define are known.
_LIBRARIES = {r"mathjax": r"MathJax", r"katex": r"katex|renderMath\w+", r"tablesort": r"Tablesort"}


def is_mermaid_parse_error(error: PageError, seen: Observation) -> bool:
    """Mermaid's refusal of a diagram is reported with the diagram."""
    refused = [diagram.error or "" for diagram in seen.diagrams if diagram.state == "refused"]
    first_lines = filter(None, (reason.strip().partition("\n")[0] for reason in refused))
    # `mermaid.run` rejects with a plain object, which has no text to go by.
    is_bare = error.text.strip() in ("", "Object", "[object Object]")
    is_mermaids = (
        is_bare or _FROM_THE_PARSER.search(error.text) or mermaid_file_at(error.location[0])
    )
    return bool(refused and is_mermaids) or any(line in error.text for line in first_lines)


def explained_by(error: PageError, blocked: Sequence[ExternalRequest]) -> ExternalRequest | None:
    """The aborted request without which the error would probably not have happened."""
    return next((attempt for attempt in blocked if _explains(attempt, error.text)), None)


def _explains(attempt: ExternalRequest, text: str) -> bool:
    if attempt.kind != "script":
        return attempt.kind in ("fetch", "xhr") and bool(_LACKS_AN_ANSWER.search(text))
    lacks_a_name = bool(_LACKS_A_NAME.search(text))
    for library, names in (_STANDALONE | (_LIBRARIES if lacks_a_name else {})).items():
        if re.search(library, attempt.url, re.IGNORECASE):
            return bool(re.search(rf"\b({names})\b", text))
    return lacks_a_name or bool(_LACKS_A_LIBRARY.search(text))
