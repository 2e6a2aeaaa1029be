"""Quotes words for the shell that runs commands: `sh`, or `cmd.exe` on Windows."""

import re
import shlex
import sys
from collections.abc import Iterable

IS_CMD = sys.platform == "win32"
_PLAIN_FOR_CMD = re.compile(r"[\w@+:./\\-]+")
# Quotes protect neither of these, so they stand outside, where a caret does.
_ESCAPED_FOR_CMD = {"%": "^%", '"': '\\^"'}


def quote(word: str) -> str:
    if not IS_CMD:
        return shlex.quote(word)
    if _PLAIN_FOR_CMD.fullmatch(word):
        return word
    parts = filter(None, re.split(r'([%"])', word))
    return "".join(_ESCAPED_FOR_CMD.get(part) or _in_double_quotes(part) for part in parts) or '""'


def _in_double_quotes(text: str) -> str:
    # A program reads a backslash before a quote as an escape, unless it is doubled.
    return '"' + text + "\\" * (len(text) - len(text.rstrip("\\"))) + '"'


def quote_inside(word: str, open_quote: str) -> str:
    """Quote a word for a place where the user's own quotes may be open."""
    quoted = quote(word)
    if not (IS_CMD and open_quote):
        return open_quote + quoted + open_quote
    if quoted == word or not word:
        return word
    # Two quotes in a row would stand for a literal one, so they cancel.
    if word[0] in _ESCAPED_FOR_CMD:
        quoted = f'"{quoted}'
    else:
        quoted = quoted[1:]
    if word[-1] in _ESCAPED_FOR_CMD:
        return f'{quoted}"'
    return quoted[:-1]


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))
