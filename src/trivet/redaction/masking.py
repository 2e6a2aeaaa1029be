"""Replaces secret values in text with a mask, even if they are encoded or truncated."""

import re
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import Any

from trivet.findings.causes import without_numbers
from trivet.redaction.spellings import Spelling, common_forms, in_base64, normal_forms

MASK = "***"
SHORTEST = 4
"""Hiding anything shorter would garble ordinary text, and the gaps would reveal the value."""
SETTING = "cookie: "
"""Begins a value such as `cookie: page=1`, which is hidden only whole, and not in a query."""
_WHOLE = r"(?:(?<![\w.?&-])(?<!&amp;)|(?<=%\w\w)|(?<=\\\w)){}(?![.-]?\w)"
_LINE_OF_A_DIFF = re.compile(r"(?m)^(E? +[-+] )(.+)$")


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values: set[str] = set()
        self._longest_first: list[Spelling] = []
        self._as_printed: set[str] = set()
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        new = {value for value in values if len(value) >= SHORTEST} - self.values
        if new:
            self.values |= new
            spellings = {*self._longest_first}.union(*map(_spellings, new))
            self._longest_first = sorted(spellings, key=lambda one: (-len(one.text), one.text))
            may_be_cut = (value for value in new if not value.startswith(SETTING))
            self._as_printed.update(*map(common_forms, may_be_cut))

    def appear_in(self, text: str) -> bool:
        return self.hide(text) != text

    def hide(self, text: str) -> str:
        for spelling in self._longest_first:
            text = spelling.replace(text, MASK)
        if not self.values:
            return text
        # pytest's diff leaves out what two values share at their ends.
        text = _LINE_OF_A_DIFF.sub(
            lambda line: line[1] + self._hide_cut(["", line[2], ""], ""), text
        )
        # pytest and Playwright shorten a long value to its two ends.
        for ellipsis in ("...", "…"):
            if ellipsis in text:
                text = self._hide_cut(text.split(ellipsis), ellipsis)
        return text

    def _hide_cut(self, parts: list[str], cut: str) -> str:
        """Join the parts, without the beginnings and the endings of secrets where they meet."""
        for value in self._as_printed:
            for at in range(1, len(parts)):
                parts[at - 1] = _hide_beginning(parts[at - 1], value)
                parts[at] = _hide_ending(parts[at], value)
        return cut.join(parts)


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


@lru_cache(maxsize=1024)
def _spellings(value: str) -> list[Spelling]:
    if value.startswith(SETTING):
        return [Spelling(value.removeprefix(SETTING), _WHOLE)]
    lines = {line for line in map(str.strip, value.splitlines()) if len(line) >= 2 * SHORTEST}
    texts = {*normal_forms(value), *lines, *in_base64(value)}
    for shorter in (value.strip(), without_numbers(value)):  # the second is in a finding's cause
        if len(shorter.replace("#", "")) >= SHORTEST:
            texts.add(shorter)
    spellings = list(map(Spelling, texts))
    # A browser sends a URL only as far as its `#`.
    sent, mark, _ = value.partition("#")
    if mark and len(sent) >= SHORTEST:
        spellings.append(Spelling(sent, r"(?<=[=/]){}(?![\w.%/-])"))
    return spellings
