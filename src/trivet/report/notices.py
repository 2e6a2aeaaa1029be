"""Counts a run's notices, for its summary."""

from collections import Counter
from collections.abc import Iterable


def count_notices(notices: Iterable[tuple[str, str | None]]) -> list[str]:
    """Return each text with its count. Notices that are about the same thing count once."""
    distinct = dict.fromkeys((text, about or index) for index, (text, about) in enumerate(notices))
    return [f"{text}: {count}" for text, count in Counter(text for text, _ in distinct).items()]
