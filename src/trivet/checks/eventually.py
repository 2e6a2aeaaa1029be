"""Waits for a Python value, as Playwright's `expect` waits for a page."""

import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from inspect import iscoroutine
from typing import Any, TypeVar

from playwright.sync_api import Error, Page

from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Code, Finding
from trivet.support.text import shortened

T = TypeVar("T")

OPEN_PAGES: ContextVar[Callable[[], list[Page]]] = ContextVar("open_pages", default=list)
_UNSET: Any = object()
_LONGEST_PAUSE = 0.25
_LONGEST_SHOWN = 2000


def eventually(
    read: Callable[[], T],
    *,
    equals: object = _UNSET,
    until: Callable[[T], object] | None = None,
    timeout: float = 5,
    page: Page | None = None,
) -> T:
    """Call `read` until its value equals `equals`, satisfies `until` or is truthy, and return it.

    An AssertionError counts as "not yet". After `timeout` seconds, it fails with the last value.
    A suite's pages keep delivering events while it waits. Outside a suite, pass `page` for that.
    """
    __tracebackhide__ = True
    if not callable(read):
        raise ConfigError(f"eventually() needs a function, such as a lambda, not {read!r}.")
    if until and equals is not _UNSET:
        raise ConfigError("Give eventually() either `equals` or `until`, not both.")

    def is_ready(value: T) -> object:
        if until:
            return until(value)
        return value if equals is _UNSET else value == equals

    deadline = time.monotonic() + timeout
    interval = 0.01
    while True:
        try:
            value = read()
            if iscoroutine(value):
                value.close()
                raise ConfigError("eventually() cannot await a coroutine. Pass a plain function.")
            last = f"The last value was {shortened(repr(value), _LONGEST_SHOWN)}"
            if is_ready(value):
                return value
        except AssertionError as error:
            last = f"The last attempt failed: {error}"
        left = deadline - time.monotonic()
        if left <= 0:
            break
        pause(min(interval, left), page)
        interval = min(interval * 2, _LONGEST_PAUSE)
    if until:
        goal = "satisfy `until`"
    elif equals is _UNSET:
        goal = "become true"
    else:
        goal = f"equal {shortened(repr(equals), _LONGEST_SHOWN)}"
    message = f"The value did not {goal} in {timeout:g} s. {last}"
    raise CheckFailed([Finding(code=Code.NEVER_HAPPENED, message=message)])


def pause(seconds: float, page: Page | None = None) -> None:
    """Sleep inside Playwright, which runs listeners and routes only during one of its own calls."""
    open_pages = OPEN_PAGES.get()
    candidates = [page] if page else open_pages()
    for candidate in candidates:
        with suppress(Error):
            return candidate.wait_for_timeout(seconds * 1000)
    return time.sleep(seconds)
