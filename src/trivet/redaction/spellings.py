"""The ways in which browsers, pytest, JSON, HTML and shells write a value."""

import base64
import json
import re
import unicodedata
from contextlib import suppress
from functools import cached_property
from html.entities import codepoint2name
from urllib.parse import quote, quote_plus

_PLAIN = re.compile(r"([A-Za-z0-9]+)")
_BACKSLASHES = r"\\{1,8}"
"""Text may have been escaped several times, as when pytest prints a string of JSON."""
_PERCENT = "%(?:25){0,2}"
_AMPERSAND = "&(?:amp;){0,2}"
_LEFT_ALONE_IN_URLS = ("", "/", "!'()*", "!#$%&()*+,/:;=?@[\\]^`{|}", "!#$%&'()*+,/:;=?@[]")
"""By Python's `quote`, by `encodeURIComponent`, and by a browser in a query and in a path."""
_SPECIAL = {
    " ": [r"\+", f"{_PERCENT}2B"],
    "'": [f"{_AMPERSAND}apos;", "'\"'\"'", r"'\\''"],
    "\n": [f"{_BACKSLASHES}n", f"{_PERCENT}0D{_PERCENT}0A", "\r\n"],
    "\r": [f"{_BACKSLASHES}r"],
    "\t": [f"{_BACKSLASHES}t"],
}


class Spelling:
    """Matches a text however each character is escaped, since every encoder has its own set."""

    def __init__(self, text: str, pattern: str = "{}") -> None:
        self.text, self._around = text, pattern
        self._unchanged: str = max(_PLAIN.findall(text), key=len, default="")

    def replace(self, text: str, mask: str) -> str:
        if self._unchanged not in text:  # nearly always, so few patterns are ever compiled
            return text
        return self._pattern.sub(mask, text)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = re.findall(r"(?s)[A-Za-z0-9]+|\\+|.", self.text)
        return re.compile(self._around.format("".join(map(_pattern_for, parts))))


def normal_forms(value: str) -> set[str]:
    """An accent is one character or two, and macOS changes which in a file's name."""
    return {value, unicodedata.normalize("NFC", value), unicodedata.normalize("NFD", value)}


def common_forms(value: str) -> set[str]:
    """Return whole spellings, with which a text that was cut short can be compared."""
    data = value.encode(errors="replace")
    in_urls = {quote(data, safe) for safe in _LEFT_ALONE_IN_URLS}
    in_code = {repr(value), repr(data)[1:], json.dumps(value)}
    in_forms = quote_plus(data, "*").replace("~", "%7E")
    return {value, in_forms, *in_urls, *(quoted[1:-1] for quoted in in_code)}


def in_base64(value: str) -> set[str]:
    """Return how `value` looks in Base64: alone, and inside longer text at each alignment."""
    data = value.encode(errors="replace")
    parts = [data, *(data[skip : skip + (len(data) - skip) // 3 * 3] for skip in range(3))]
    encoders = (base64.b64encode, base64.urlsafe_b64encode)
    return {encode(part).decode() for part in parts for encode in encoders if len(part) >= 6}


def _pattern_for(part: str) -> str:
    if _PLAIN.fullmatch(part):
        return part
    if part[0] == "\\":  # as one unit, or the search would try every way to share them out
        one = rf"(?:[\\/]|{_PERCENT}5[Cc])"  # in a URL's path, a browser makes it a slash
        return f"{one}{{{len(part)},{8 * len(part)}}}"
    number = ord(part)
    units = part.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escapes = [
        "".join(f"{_BACKSLASHES}u{unit}" for unit in units),
        f"{_BACKSLASHES}(?:x{number:02x}|u{number:08x}|{number:03o})",
        f"{_AMPERSAND}(?:#0*{number}|#x0*{number:x}|{codepoint2name.get(number, '#')});",
        f"{_PERCENT}26{_PERCENT}23{number}{_PERCENT}3B",  # if the page's encoding lacks it
        *_SPECIAL.get(part, ()),
    ]
    literals = {part}
    for data in _as_bytes(part):
        escapes.append("".join(f"(?:{_PERCENT}|{_BACKSLASHES}x){byte:02x}" for byte in data))
        # As a program shows it that takes the bytes for another encoding.
        literals |= {
            data.decode(name, "surrogateescape") for name in ("utf-8", "latin-1", "cp1252")
        }
        literals.add(data.decode(errors="replace"))
    unescaped = "|".join(map(re.escape, sorted(literals, key=len, reverse=True)))
    return rf"(?:(?i:{'|'.join(dict.fromkeys(escapes))})|\\{{0,8}}(?:{unescaped}))"


def _as_bytes(character: str) -> set[bytes]:
    """A page that declares no encoding sends its forms and queries in Windows-1252."""
    found = set()
    for encoding in ("utf-8", "cp1252"):
        with suppress(UnicodeError):
            found.add(character.encode(encoding, "surrogateescape"))
    return found
