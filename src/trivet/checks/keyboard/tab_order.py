"""Compares the names of a page's Tab stops with those that a test expects."""

from collections.abc import Sequence
from types import EllipsisType

from trivet.checks.violations import Violation
from trivet.findings import Code

_Names = Sequence[str | EllipsisType]


def order_violations(expected: _Names, stops: Sequence[str]) -> list[Violation]:
    if not (difference := _first_difference(expected, stops)):
        return []
    return [Violation(Code.TAB_ORDER, f"{difference} The Tab stops are: {list(stops)}")]


def _first_difference(expected: _Names, stops: Sequence[str]) -> str | None:
    ends = {0}  # each number of stops that the names so far can match
    for name in expected:
        if isinstance(name, EllipsisType):
            ends = set(range(min(ends), len(stops) + 1))
            continue
        wanted = " ".join(name.split())
        next_ends = {end + 1 for end in ends if end < len(stops) and stops[end] == wanted}
        if not next_ends:
            end = min(ends)
            if len(ends) > 1 or end == len(stops):
                return f"No stop{f' after {stops[end - 1]!r}' if end else ''} is named {name!r}."
            return f"Stop {end + 1} is {stops[end]!r}, not {name!r}."
        ends = next_ends
    if len(stops) in ends:
        return None
    return f"Stop {max(ends) + 1}, {stops[max(ends)]!r}, comes after the end of the list."
