"""Finds the Mermaid fences in Markdown text.

MkDocs nests fences in tabs and admonitions by indentation, which CommonMark parsers take for
indented code. So this reads fences at any depth, and skips those quoted inside other fences.
"""

import re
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
    parents: list[str] = []
    number = 0
    while number < len(lines):
        line = lines[number]
        number += 1
        if line.lstrip().startswith("<!--"):
            while "-->" not in lines[number - 1] and number < len(lines):
                number += 1
        elif line.strip(" \t>"):
            while parents and _depth(parents[-1]) >= _depth(line):
                parents.pop()
            if (opening := _OPENING.fullmatch(line)) and not _is_indented_code(line, parents):
                end = _closing(lines, number, opening)
                if _MERMAID.match(opening["info"]):
                    indent = r"[ \t>]" if ">" in opening["lead"] else r"[ \t]"
                    lead = re.compile(f"{indent}{{0,{len(opening['lead'])}}}")
                    body = (lead.sub("", inner, count=1) for inner in lines[number:end])
                    found.append(Fence(number, "\n".join(body)))
                number = end + 1
            parents.append(line)
    return found


def _depth(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip(" >"))


def _is_indented_code(line: str, parents: list[str]) -> bool:
    """Whether the line is four spaces deeper than the content of its list, tab or admonition."""
    if containers := [parent for parent in parents if _CONTAINER.match(parent)]:
        return _depth(line) - _depth(containers[-1]) >= 8
    return _depth(line) - 2 * line[: _depth(line)].count(">") >= 4


def _closing(lines: list[str], start: int, opening: re.Match[str]) -> int:
    mark, depth = opening["mark"], len(opening["lead"].expandtabs(4))
    is_quoted = ">" in opening["lead"]
    for number in range(start, len(lines)):
        bare = lines[number].strip(" \t>" if is_quoted else " \t")
        if bare.startswith(mark) and not bare.strip(mark[0]) and _depth(lines[number]) < depth + 4:
            return number
    return len(lines)
