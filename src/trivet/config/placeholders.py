"""Checks and expands placeholders, such as `{port}`, in commands and paths."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from trivet import shell
from trivet.text import did_you_mean

NAMES = ("port", "run_id", "workdir")
# `${HOME}` belongs to the shell.
_PLACEHOLDER = r"(?<!\$)\{(?P<name>[\w.-]+)\}"
_SHELL_TOKEN = re.compile(rf"""{_PLACEHOLDER}|(?P<backslash>\\+)|(?P<quote>['"])""")


def check(text: str, known: Collection[str] = NAMES) -> None:
    """Refuse a misspelt placeholder. Other braces, as in `awk '{print}'`, are the user's own."""
    for name in re.findall(_PLACEHOLDER, text):
        if name not in known and get_close_matches(name.lower(), known, cutoff=0.7):
            raise ValueError(f"unknown placeholder {{{name}}}. {did_you_mean(name, known)}")


def expand(text: str, values: Mapping[str, str]) -> str:
    return re.sub(_PLACEHOLDER, lambda match: values.get(match["name"], match[0]), text)


def expand_command(command: str, values: Mapping[str, str]) -> str:
    """Expand a shell command, quoting each value whether or not the user put quotes around it."""
    open_quote = ""
    escaped_at = -1

    def replace(match: re.Match[str]) -> str:
        nonlocal open_quote, escaped_at
        if match["name"] in values:
            return shell.quote_inside(values[match["name"]], open_quote)
        if shell.IS_CMD and match[0] == "'":  # only `sh` takes it for a quote
            return match[0]
        if match["backslash"] and len(match[0]) % 2 and open_quote != "'":
            escaped_at = match.end()
        elif match["quote"] and match.start() != escaped_at and open_quote in ("", match[0]):
            open_quote = "" if open_quote else match[0]
        return match[0]

    return _SHELL_TOKEN.sub(replace, command)
