"""Turns a Mermaid parse error into a line of the author's source, a short message and a hint."""

import re

from trivet.findings import Code
from trivet.support.text import shortened

_LINE = re.compile(r"(?:Parse|Lexical|Lexer) error on line (\d+)")
# Mermaid 13 counts every line that it was given, quotes the line, and may add advice after a ";".
_DIAGNOSTIC = re.compile(
    r"Error at line (?P<line>\d+), column \d+: (?P<reason>.*?)(?:; (?P<advice>.*))?$"
    r"(?:\n *\d+ \| (?P<quoted>.*))?",
    re.MULTILINE,
)
# What older versions remove, in this order, before their parsers count lines.
_REMOVED = (
    re.compile(r"\A\s+"),
    re.compile(r"\A-{3}\s*\n.*?\n\s*-{3}\s*\n+", re.DOTALL),
    re.compile(r"%%\{.*?\}%%", re.DOTALL),
    re.compile(r"^\s*%%(?!\{)[^\n]+\n?", re.MULTILINE),
    re.compile(r"\A\s+"),
)
_TOKENS = {
    "PS": "(", "PE": ")", "SQS": "[", "SQE": "]", "DIAMOND_START": "{", "DIAMOND_STOP": "}",
    "PIPE": "|", "STR": '"', "LINK_ID": "@",
}  # fmt: skip
_ENDINGS = {"EOF": "end of diagram", "NEWLINE": "end of line", "NL": "end of line"}
_POSITION = re.compile(r"Parsing failed:\s*|\w+ error on line [\d?]+(, column [\d?]+)?[:.]\s*")


def line_of(error: str, source: str) -> int | None:
    """Return the line of `source`, counted from 0, that Mermaid's message refers to."""
    diagnostic = _DIAGNOSTIC.search(error)
    if diagnostic:
        return _quoted_line(int(diagnostic["line"]) - 1, diagnostic["quoted"] or "", source)
    named = _LINE.search(error)
    if not named:
        return None
    text = source
    line_at = [index for index, line in enumerate(source.split("\n")) for _ in f"{line}\n"]
    for pattern in _REMOVED:
        for match in reversed(list(pattern.finditer(text))):
            text = text[: match.start()] + text[match.end() :]
            del line_at[match.start() : match.end()]
    lines = text.rstrip().split("\n")[: int(named[1])]
    if not lines:
        return None
    return line_at[len("\n".join(lines)) - len(lines[-1])]


def _quoted_line(index: int, quoted: str, source: str) -> int:
    """Some callers trim the source and some do not. The quoted line shows which it was."""
    lines = source.split("\n")
    if "".join(lines[index : index + 1]).strip() == quoted.strip():
        return index
    trimmed = source[: len(source) - len(source.lstrip())].count("\n")
    return min(index + trimmed, len(lines) - 1)


def summary_of(error: str) -> str:
    """Return the error as one line, without Mermaid's line number, which is not the file's."""
    lines = [line.strip() for line in error.strip().splitlines()] or [""]
    if "No diagram type detected" in error:
        words = error.partition("for text:")[2].partition("To use a plugin's")[0].split()
        if not words:
            return "the diagram is empty"
        return f"Mermaid has no diagram type '{words[0]}'"
    diagnostic = _DIAGNOSTIC.search(error)
    if diagnostic:
        return f"Mermaid cannot parse this: {shortened(diagnostic['reason'], 200)}"
    got = re.search(r"(?:Expecting (.*), got|Unexpected) '(.*)'$", lines[-1])
    if got:
        expected = re.findall(r"'([^']+)'", got[1] or "")
        found = _ENDINGS.get(got[2], f"'{_TOKENS.get(got[2], got[2])}'")
        message = f"Mermaid cannot parse this: unexpected {found}"
        if 0 < len(expected) <= 4:
            message += f", expecting {', '.join(expected)}"
        return message
    reason = _POSITION.sub("", error)
    first = (reason.strip().splitlines() or [""])[0]
    return f"Mermaid rejected this diagram: {shortened(first, 200)}"


def hint_for(error: str) -> str:
    if "for text: <code" in error:
        return (
            "This theme passes the <code> tag to Mermaid too. Give the custom fence "
            "`format: !!python/name:pymdownx.superfences.fence_div_format`."
        )
    if "No diagram type detected" in error:
        return "Begin with a type that this Mermaid version has, such as `flowchart LR`."
    diagnostic = _DIAGNOSTIC.search(error)
    if diagnostic and diagnostic["advice"]:
        advice = diagnostic["advice"]
        return advice[0].upper() + advice[1:]
    if "Edge limit" in error:
        return "Split the diagram, or raise `maxEdges` in `mermaid.initialize`."
    if re.search(r"got '(PS|PE|SQS|SQE|DIAMOND_START|DIAMOND_STOP|PIPE|STR|LINK_ID)'", error):
        return 'Close each bracket, and quote a label that holds punctuation: A["Charge (card)"].'
    if "got 'end'" in error:
        return "`end` is a keyword: remove it if it closes nothing, or write a node's id as `End`."
    return Code.DIAGRAM_SYNTAX.fix
