"""Waits for a Python value, as Playwright's `expect` waits for a page."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from inspect import isawaitable, iscoroutine
from typing import Any, TypeVar, cast

from playwright.sync_api import Error, Page

from trivet.browser import async_bridge
from trivet.browser.awaiting import ASYNC_CHECKS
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
    until: Callable[[Any], object] | None = None,
    timeout: float = 5,
    page: Page | None = None,
) -> T:
    """Call `read` until its value equals `equals`, satisfies `until` or is truthy, and return it.

    An AssertionError counts as "not yet". After `timeout` seconds, it fails with the last value.
    A suite's pages keep delivering events while it waits. Outside a suite, pass `page` for that.
    In an async test, await it. `read` may then return an awaitable.
    """
    __tracebackhide__ = True
    if not callable(read):
        raise ConfigError(f"eventually() needs a function, such as a lambda, not {read!r}.")
    if until and equals is not _UNSET:
        raise ConfigError("Give eventually() either `equals` or `until`, not both.")
    poll = partial(_poll, read, equals, until, timeout, page)
    if async_bridge.is_in_a_coroutine():
        return cast(T, ASYNC_CHECKS.start("eventually", poll))
    return cast(T, poll())


def _poll(
    read: Callable[[], Any],
    equals: object,
    until: Callable[[Any], object] | None,
    timeout: float,
    page: Page | None,
) -> Any:
    __tracebackhide__ = True

    def is_ready(value: object) -> object:
        if until:
            return until(value)
        return value if equals is _UNSET else value == equals

    deadline = time.monotonic() + timeout
    interval = 0.01
    while True:
        try:
            value = _awaited(read())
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


def _awaited(value: object) -> object:
    __tracebackhide__ = True
    if async_bridge.is_bridged() and isawaitable(value):
        return async_bridge.wait_for(value, asyncio.get_running_loop())
    if iscoroutine(value):
        value.close()
        raise ConfigError("eventually() can await a coroutine only in an async test.")
    return value


def pause(seconds: float, page: Page | None = None) -> None:
    """Sleep inside Playwright, which runs listeners and routes only during one of its own calls."""
    if async_bridge.is_bridged():
        return async_bridge.sleep(seconds)
    open_pages = OPEN_PAGES.get()
    candidates = [page] if page else open_pages()
    for candidate in candidates:
        with suppress(Error):
            return candidate.wait_for_timeout(seconds * 1000)
    return time.sleep(seconds)
