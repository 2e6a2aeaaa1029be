"""Helpers for the text of messages and reports."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")


def printable(text: str) -> str:
    """Escape control characters, so that text from a page or server cannot control a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def without_colours(output: str) -> str:
    return _COLOURS.sub("", output)


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def did_you_mean(name: str, valid: Iterable[str], otherwise: str | None = None) -> str:
    """Suggest the closest valid name. If none is close, say `otherwise`, or list them all."""
    by_folded = {option.casefold(): option for option in valid}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f"Did you mean '{by_folded[close[0]]}'?"
    choices = ", ".join(sorted(by_folded.values())) or "(none)"
    return f"Choose from: {choices}." if otherwise is None else otherwise


def differs_slightly(name: str, other: str) -> bool:
    """Whether two names differ only by a slip, such as a wrong, missing or swapped letter."""
    name, other = name.strip().casefold(), other.casefold()
    if name == other:
        return True
    if _are_siblings(name, other):
        return False
    if min(len(name), len(other)) < 5 or abs(len(name) - len(other)) > 2:  # PAT is not PATH
        return False
    shared = sum(block.size for block in SequenceMatcher(None, name, other).get_matching_blocks())
    return len(name) + len(other) - 2 * shared <= 2


def _are_siblings(name: str, other: str) -> bool:
    """As USER1_TOKEN and USER2_TOKEN are, or GH_TOKEN and GL_TOKEN."""
    label = re.compile(r"\d+|(?<![a-z])[a-z]{1,2}(?![a-z])")
    is_reordered = sorted(name) == sorted(other)
    if is_reordered or len(name) != len(other):
        return False
    return label.sub("#", name) == label.sub("#", other)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(names: Sequence[str], limit: int, separator: str = ", ") -> str:
    """Join the names, as in `a, b and 3 more`. If each has a line, the count has one too."""
    shown = separator.join(names[:limit])
    if len(names) <= limit:
        return shown
    return f"{shown}{separator.lstrip(',')}and {len(names) - limit:,} more"


def count_notices(notices: Iterable[tuple[str, str | None]]) -> list[str]:
    """Return each text with its count, or a lone sentence as it is. Each `about` counts once."""
    distinct = dict.fromkeys((text, about or index) for index, (text, about) in enumerate(notices))
    return [
        text if count == 1 and text.endswith(".") else f"{text}: {count}"
        for text, count in Counter(text for text, _ in distinct).items()
    ]


def shortened(text: str, length: int) -> str:
    """Truncate text with an ellipsis, by which redaction recognises a secret that was cut off."""
    return f"{text[:length]}…" if len(text) > length else text


def markdown_code(text: str) -> str:
    fence = backticks_around(text)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def backticks_around(text: str, at_least: int = 1) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])
