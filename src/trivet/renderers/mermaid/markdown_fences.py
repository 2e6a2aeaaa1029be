"""Finds the Mermaid fences in Markdown text.

MkDocs nests fences in tabs and admonitions by indentation, which CommonMark parsers take for
indented code. So this reads fences at any depth, and skips those quoted inside other fences.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_OPENING = re.compile(
    r"(?P<lead>[ \t>]*(?:(?:[-*+:]|\d+[.)])[ \t]+)*)(?P<mark>`{3,}(?=[^`]*$)|~{3,})(?P<info>.*)"
)
_MERMAID = re.compile(r"\s*(?:\{[^}]*?\.|\{\s*)?mermaid(?![\w-])", re.IGNORECASE)
_CONTAINER = re.compile(r"[\s>]*(?:[-*+:]\s|\d+[.)]\s|!!!|\?\?\?|===|///|:::|\[\^|<\w)")


@dataclass(frozen=True)
class Fence:
    line: int
    """The line of the opening marker, counted from 1."""
    text: str


def fences_in(markdown: str) -> list[Fence]:
    lines = re.split(r"\r\n?|\n", markdown)
    found = []
    for start, end, opening in _code_blocks(lines):
        if opening and _MERMAID.match(opening["info"]):
            indent = r"[ \t>]" if ">" in opening["lead"] else r"[ \t]"
            lead = re.compile(f"{indent}{{0,{len(opening['lead'])}}}")
            body = (lead.sub("", inner, count=1) for inner in lines[start + 1 : end])
            found.append(Fence(start + 1, "\n".join(body)))
    return found


def opening_lines(markdown: str) -> set[int]:
    """Return the lines, counted from 1, that open a fence which is not quoted in another."""
    blocks = _code_blocks(re.split(r"\r\n?|\n", markdown))
    return {start + 1 for start, _, opening in blocks if opening}


def without_code_blocks(markdown: str) -> str:
    """Blank the lines of every fence and of indented code."""
    lines = re.split(r"\r\n?|\n", markdown)
    code = {number for start, end, _ in _code_blocks(lines) for number in range(start, end + 1)}
    return "\n".join("" if number in code else line for number, line in enumerate(lines))


def _code_blocks(lines: list[str]) -> Iterator[tuple[int, int, re.Match[str] | None]]:
    """Yield the first and last index of each fence, with its opening, and of indented code."""
    parents: list[str] = []
    number = 0
    in_paragraph = False
    while number < len(lines):
        start = number
        line = lines[start]
        number += 1
        if line.lstrip().startswith("<!--"):
            while "-->" not in lines[number - 1] and number < len(lines):
                number += 1
        elif line.strip(" \t>"):
            while parents and _depth(parents[-1]) >= _depth(line):
                parents.pop()
            is_indented = _is_indented_code(line, parents)
            opening = _OPENING.fullmatch(line)
            if opening and not is_indented:
                number = _closing(lines, number, opening) + 1
                yield start, number - 1, opening
            elif is_indented and not in_paragraph:
                yield start, start, None
                continue
            parents.append(line)
        in_paragraph = bool(line.strip(" \t>")) and number == start + 1


def _depth(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip(" >"))


def _is_indented_code(line: str, parents: list[str]) -> bool:
    """Whether the line is four spaces deeper than the content of its list, tab or admonition."""
    containers = [parent for parent in parents if _CONTAINER.match(parent)]
    if containers:
        return _depth(line) - _depth(containers[-1]) >= 8
    return _depth(line) - 2 * line[: _depth(line)].count(">") >= 4


def _closing(lines: list[str], start: int, opening: re.Match[str]) -> int:
    mark = opening["mark"]
    depth = len(opening["lead"].expandtabs(4))
    margin = " \t>" if ">" in opening["lead"] else " \t"
    for number in range(start, len(lines)):
        bare = lines[number].strip(margin)
        if bare.startswith(mark) and not bare.strip(mark[0]) and _depth(lines[number]) < depth + 4:
            return number
    return len(lines)
