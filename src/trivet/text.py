"""Wording that messages share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, so that text from a page or server cannot drive a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name closest to a mistaken one, or else all of them."""
    by_folded = {option.casefold(): option for option in valid}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {', '.join(sorted(by_folded.values())) or '(none)'}."
