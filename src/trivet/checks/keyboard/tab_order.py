"""Comparing the names that Tab met with those that a test expects."""

from collections.abc import Sequence
from types import EllipsisType

from trivet.checks.violations import Violation
from trivet.findings import Code


def order_violations(expected: Sequence[str | EllipsisType], met: Sequence[str]) -> list[Violation]:
    if not (difference := _first_difference(expected, met)):
        return []
    return [Violation(Code.TAB_ORDER, f"{difference} Tab met: {list(met)}")]


def _first_difference(expected: Sequence[str | EllipsisType], met: Sequence[str]) -> str | None:
    ends = {0}  # how many stops the names so far can account for
    for name in expected:
        if isinstance(name, EllipsisType):
            ends = set(range(min(ends), len(met) + 1))
            continue
        wanted = " ".join(name.split())
        if not (further := {end + 1 for end in ends if end < len(met) and met[end] == wanted}):
            end = min(ends)
            if len(ends) > 1 or end == len(met):
                return f"No stop{f' after {met[end - 1]!r}' if end else ''} is named {name!r}."
            return f"Stop {end + 1} is {met[end]!r}, not {name!r}."
        ends = further
    if len(met) in ends:
        return None
    return f"Stop {max(ends) + 1}, {met[max(ends)]!r}, comes after the end of the list."
