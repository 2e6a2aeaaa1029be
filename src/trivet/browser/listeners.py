"""Makes the listeners for frequent events, such as every request, cheap for Playwright to call."""

import inspect
from collections.abc import Callable
from typing import TypeVar

Event = TypeVar("Event")
_ONE_ARGUMENT = inspect.signature(lambda event: None)


def fast_listener(handler: Callable[[Event], object]) -> Callable[[Event], None]:
    """Playwright works out a listener's signature for each event, unless the listener states it."""

    def listener(event: Event) -> None:
        handler(event)

    listener.__signature__ = _ONE_ARGUMENT  # type: ignore[attr-defined]
    return listener
