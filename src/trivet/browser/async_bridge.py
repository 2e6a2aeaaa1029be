"""Lets the synchronous engine and checks work on the objects of Playwright's async API.

A `SyncView` shows such an object as its synchronous twin. Code that uses views runs in a greenlet,
which hands each call to the user's own event loop, and is resumed with the result.
"""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import copy_context
from functools import partial, wraps
from typing import Any

from greenlet import getcurrent, greenlet  # type: ignore[import-untyped]
from playwright import sync_api

_VIEW = "trivet_sync_view"
_OF_EXPECT_EVENT = ("AsyncEventContextManager", "AsyncEventInfo")


class _Bridge(greenlet):  # type: ignore[misc]
    """Runs synchronous code, and switches to its parent with each thing to await."""

    def __init__(self, work: Callable[[], Any]) -> None:
        super().__init__(work)
        self.gr_context = copy_context()

    async def finish(self, step: Any) -> Any:
        """`step` is what the last switch gave: an awaitable or, in the end, the result."""
        __tracebackhide__ = True
        while not self.dead:
            try:
                resume = partial(self.switch, await step)
            except BaseException as error:
                resume = partial(self.throw, type(error), error, error.__traceback__)
            step = resume()
        return step


class SyncView:
    """Passes for the synchronous class of the same name, also with `isinstance`."""

    original: Any
    loop: asyncio.AbstractEventLoop
    _listeners: dict[object, Callable[..., Any]]

    def __init__(self, original: object, loop: asyncio.AbstractEventLoop) -> None:
        vars(self).update(original=original, loop=loop, _listeners={})
        vars(original)[_VIEW] = self

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return getattr(sync_api, type(self.original).__name__, SyncView)

    def __repr__(self) -> str:
        return repr(self.original)

    def __str__(self) -> str:
        return str(self.original)

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        member = getattr(self.original, name)
        if callable(member):
            return partial(self.call, member)
        return self._result_of(member)

    def __setattr__(self, name: str, method: Callable[..., Any]) -> None:
        """Replace one of the object's coroutine methods with a synchronous function."""
        setattr(self.original, name, as_async(method))

    def __enter__(self) -> Any:
        return self.call(self.original.__aenter__)

    def __exit__(self, *error: object) -> None:
        self._result_of(self.original.__aexit__(*error))

    def call(self, function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        """Call a function of the async API, and wait for its result."""
        __tracebackhide__ = True
        options = {name: self._argument(value) for name, value in options.items()}
        return self._result_of(function(*map(self._argument, args), **options))

    def _result_of(self, value: object) -> Any:
        __tracebackhide__ = True
        if inspect.isawaitable(value):
            value = wait_for(value, self.loop)
        return view_of(value, self.loop)

    def _argument(self, value: object) -> Any:
        if not callable(value):
            return original_of(value)
        if value not in self._listeners:  # `remove_listener` and `unroute` need the same one
            self._listeners[value] = _as_listener(value, self.loop)
        return self._listeners[value]


def is_async(value: object) -> bool:
    """Whether this is an object of Playwright's async API."""
    return type(value).__module__.startswith("playwright.async_api.")


def view_of(value: Any, loop: asyncio.AbstractEventLoop | None = None) -> Any:
    """Replace each async object with its view. A new one belongs to `loop`, or the running one."""
    if type(value) in (list, tuple):
        return type(value)(view_of(one, loop) for one in value)
    if type(value) is dict:
        return {key: view_of(one, loop) for key, one in value.items()}
    if is_async(value) or type(value).__name__ in _OF_EXPECT_EVENT:
        return vars(value).get(_VIEW) or SyncView(value, loop or asyncio.get_running_loop())
    return value


def watched_view(value: object) -> object:
    """Return the view of an async object that the engine has seen. Any other value stays."""
    if is_async(value):
        return vars(value).get(_VIEW, value)
    return value


def original_of(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(original_of, value))
    if type(value) is dict:
        return {key: original_of(one) for key, one in value.items()}
    return value.original if isinstance(value, SyncView) else value


async def run(work: Callable[[], Any]) -> Any:
    """Run synchronous code that uses views, while the event loop goes on."""
    __tracebackhide__ = True
    bridge = _Bridge(work)
    return await bridge.finish(bridge.switch())


def as_async(function: Callable[..., Any]) -> Callable[..., Coroutine[Any, Any, Any]]:
    """Make a coroutine function that takes and returns async objects where `function` has views."""

    async def method(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return original_of(await run(partial(function, *view_of(args), **view_of(options))))

    return method


def as_sync(function: Callable[..., Awaitable[Any]]) -> Callable[..., Any]:
    """The reverse of `as_async`, for code that `as_async` runs."""

    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        made = function(*original_of(args), **original_of(options))
        return view_of(wait_for(made, asyncio.get_running_loop()))

    return call


def _as_listener(
    handler: Callable[..., Any], loop: asyncio.AbstractEventLoop
) -> Callable[..., Any]:
    """It starts at once, so that events keep their order. If it has to wait, a task finishes it."""

    def listener(*args: object) -> Any:
        bridge = _Bridge(partial(handler, *view_of(args, loop)))
        step = bridge.switch()
        if bridge.dead:
            return step
        return loop.create_task(bridge.finish(asyncio.ensure_future(step)))

    vars(listener)["__signature__"] = inspect.signature(handler)
    return listener


def is_bridged() -> bool:
    """Whether the running code was started by `run`, or is the listener of a view."""
    return isinstance(getcurrent(), _Bridge)


def wait_for(awaitable: Awaitable[Any], loop: asyncio.AbstractEventLoop) -> Any:
    """Raise Playwright's Error if the loop cannot run now, as for a browser that has gone."""
    __tracebackhide__ = True
    running = running_loop()
    if running is loop and is_bridged():
        return getcurrent().parent.switch(awaitable)
    if running is not loop and loop.is_running():
        return asyncio.run_coroutine_threadsafe(_awaited(awaitable), loop).result()
    if not running and not loop.is_closed():  # as between the phases of a test
        return loop.run_until_complete(awaitable)
    if inspect.iscoroutine(awaitable):
        awaitable.close()
    raise sync_api.Error("The event loop of this page is closed, or cannot run now.")


def sleep(seconds: float) -> None:
    """As `time.sleep`, but the loop goes on, since the test's server may run in it too."""
    if is_bridged():
        wait_for(asyncio.sleep(seconds), asyncio.get_running_loop())
    else:
        time.sleep(seconds)


def has_lost_its_loop(value: object) -> bool:
    return isinstance(value, SyncView) and value.loop.is_closed()


def is_in_a_coroutine() -> bool:
    """The synchronous API marks its own loop as running too, and calls listeners in greenlets."""
    return bool(running_loop() and asyncio.current_task() and getcurrent().parent is None)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


async def _awaited(awaitable: Awaitable[Any]) -> Any:
    return await awaitable
