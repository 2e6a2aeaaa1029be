"""Reads `Link` headers as RFC 8288 defines them.

httpx's own parser stops at a parameter whose value holds `=` or `;`, and minds the case of names.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from trivet.errors import SetupError

if TYPE_CHECKING:
    import httpx

# Some servers leave out the angle brackets, or put values in single quotes.
_TARGET = re.compile(r"[\s,]*(?:<([^>]*)>|([^\s<;,]+)(?=\s*;))")
_PARAMETER = re.compile(r'\s*;\s*([^\s=;,]*)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?')


def next_link(answer: "httpx.Response") -> str | None:
    """Return the URL that a response's `Link` header gives as `rel="next"`, if any."""
    for header in answer.headers.get_list("Link"):
        for target, parameters in _links(header):
            anchor = parameters.get("anchor")
            is_about_this_page = not anchor or answer.url.join(anchor) == answer.url
            if is_about_this_page and "next" in parameters.get("rel", "").lower().split():
                return target
    return None


def _links(header: str) -> Iterator[tuple[str, dict[str, str]]]:
    position = 0
    while target := _TARGET.match(header, position):
        parameters: dict[str, str] = {}
        position = target.end()
        while parameter := _PARAMETER.match(header, position):
            name, quoted, bare = parameter.groups("")
            value = re.sub(r"\\(.)", r"\1", quoted) or bare.strip(" \t'\"")
            parameters.setdefault(name.lower(), value)  # a repeated parameter is ignored
            position = parameter.end()
        yield (target[1] or target[2] or "").strip(), parameters
    if "next" in header[position:].lower():
        raise SetupError(f"A Link header is malformed, and may name a next page: {header}")
