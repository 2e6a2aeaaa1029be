"""Counts a run's notices, for its summary."""

from collections import Counter
from collections.abc import Iterable


def count_notices(notices: Iterable[tuple[str, str | None]]) -> list[str]:
    """Return each text with its count, or a lone sentence as it is. Each `about` counts once."""
    distinct = dict.fromkeys((text, about or index) for index, (text, about) in enumerate(notices))
    return [
        text if count == 1 and text.endswith(".") else f"{text}: {count}"
        for text, count in Counter(text for text, _ in distinct).items()
    ]
