"""Replaces secret values in text with a mask, even if they are encoded or truncated."""

import base64
import html
import json
import re
from collections.abc import Callable, Container, Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from trivet.findings.causes import without_numbers

MASK = "***"
SHORTEST = 4
"""Hiding anything shorter would garble ordinary text, and the gaps would reveal the value."""
_ELLIPSIS = re.compile(r"(\.\.\.|…)")


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        self._longest_first: list[str] = []
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        new = {value for value in values if len(value) >= SHORTEST} - self.values
        if new:
            self.values |= new
            spellings = {*self._longest_first}.union(*map(_spellings, new))
            self._longest_first = sorted(spellings, key=len, reverse=True)

    def appear_in(self, text: str) -> bool:
        return self.hide(text) != text

    def hide(self, text: str) -> str:
        for spelling in self._longest_first:
            text = text.replace(spelling, MASK)
        if not self.values or not _ELLIPSIS.search(text):
            return text
        # pytest and Playwright shorten a long value to its two ends.
        parts = _ELLIPSIS.split(text)
        for value in self.values:
            for cut in range(1, len(parts), 2):
                parts[cut - 1] = _hide_beginning(parts[cut - 1], value)
                parts[cut + 1] = _hide_ending(parts[cut + 1], value)
        return "".join(parts)


def map_strings(node: Any, change: Callable[[str], str], keys: Container[str] | None = None) -> Any:
    """Copy JSON data with its strings changed. With `keys`, change only those keys' values."""

    def copy(node: Any, key: str) -> Any:
        if isinstance(node, dict):
            return {name: copy(child, name) for name, child in node.items()}
        if isinstance(node, list):
            return [copy(child, key) for child in node]
        if isinstance(node, str) and (keys is None or key in keys):
            return change(node)
        return node

    return copy(node, "")


def _hide_beginning(text: str, value: str) -> str:
    """Mask the end of `text` if it is the beginning of `value`."""
    start = text.find(value[:SHORTEST], max(0, len(text) - len(value)))
    while start >= 0 and not value.startswith(text[start:]):
        start = text.find(value[:SHORTEST], start + 1)
    return text if start < 0 else text[:start] + MASK


def _hide_ending(text: str, value: str) -> str:
    head = text[: len(value)]
    return _hide_beginning(head[::-1], value[::-1])[::-1] + text[len(head) :]


def _spellings(value: str) -> set[str]:
    form_encoded = quote_plus(value, safe="*").replace("~", "%7E")
    in_urls = {quote(value, safe) for safe in ("", "/", "!'()*")}
    in_urls |= {quote_plus(value), form_encoded}
    in_markup = {html.escape(value), html.escape(value, quote=False)}
    in_code = {repr(value), json.dumps(value), json.dumps(value, ensure_ascii=False)}
    lines = {line for line in map(str.strip, value.splitlines()) if len(line) >= 2 * SHORTEST}
    found = {value, *in_urls, *in_markup, *(s[1:-1] for s in in_code), *lines, *_in_base64(value)}
    in_a_cause = without_numbers(value)
    if len(in_a_cause.replace("#", "")) >= SHORTEST:
        found.add(in_a_cause)
    return found


def _in_base64(value: str) -> set[str]:
    """Return how `value` looks inside longer Base64 text, at each of the three alignments."""
    data = value.encode(errors="replace")
    whole_groups = (data[skip : skip + (len(data) - skip) // 3 * 3] for skip in range(3))
    return {base64.b64encode(part).decode() for part in whole_groups if len(part) >= 6}
