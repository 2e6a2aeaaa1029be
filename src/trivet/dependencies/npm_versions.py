"""Chooses a version for the ranges that fit in a CDN's URL: `2`, `2.1.x`, `^2.1`, `~2.1.3`, `*`."""

import re
from collections.abc import Iterable

_RELEASE = re.compile(r"(\d+)\.(\d+)\.(\d+)")
_RANGE = re.compile(r"(?P<sign>[~^]?)v?(?P<numbers>\d+(?:\.\d+){0,2})?(?:\.?[xX*]){0,3}")


def newest_in_range(wanted: str, versions: Iterable[str]) -> str | None:
    """Return the newest release in the range. As in npm, a pre-release must be named exactly."""
    versions = list(versions)
    if wanted in versions:
        return wanted
    if not (match := _RANGE.fullmatch(wanted)):
        return None
    lowest = _numbers(match["numbers"] or "")
    fixed = lowest
    if match["sign"] == "~":
        fixed = lowest[:2]
    elif match["sign"] == "^":
        fixed = lowest[: next((i + 1 for i, number in enumerate(lowest) if number), len(lowest))]
    releases = {_numbers(version): version for version in versions if _RELEASE.fullmatch(version)}
    fitting = [
        numbers for numbers in releases if numbers >= lowest and numbers[: len(fixed)] == fixed
    ]
    return releases[max(fitting)] if fitting else None


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
