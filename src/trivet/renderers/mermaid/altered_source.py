"""Decides whether a build changed a diagram's white space in a way that changes its meaning."""

import re

_NESTED_BY_INDENTATION = re.compile(r"\s*(---|mindmap|kanban|treemap|ishikawa|treeView)")


def alteration(written: str, received: str, *, is_drawn: bool) -> str | None:
    """Say what the build did to `written`, if it matters. The texts differ only in white space."""
    before, after = _lines(written), _lines(received)
    if len(after) < len(before):
        # A semicolon ends a statement too, so such lines can be joined.
        is_harmless = is_drawn and "%%" not in written
        if is_harmless and all(line.endswith(";") for line in before[1:-1]):
            return None
        return f"joined this diagram's {len(before)} lines into {len(after)}"
    is_flattened = len(_depths(after[1:])) < len(_depths(before[1:]))
    if is_flattened and _NESTED_BY_INDENTATION.match(written):
        return "removed the indentation that nests this diagram's lines"
    return None


def _lines(text: str) -> list[str]:
    """Return the lines that have content. A line of nothing but tags may not reach Mermaid."""
    return [line.rstrip() for line in text.split("\n") if re.sub(r"<[^<>]*>", "", line).strip()]


def _depths(lines: list[str]) -> set[int]:
    spaced = (line.expandtabs(4) for line in lines)
    return {len(line) - len(line.lstrip()) for line in spaced}
