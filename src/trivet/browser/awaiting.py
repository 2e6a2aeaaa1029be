"""Makes a check awaitable on an async page, and remembers each one until it has been awaited."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from contextvars import Context
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast, overload

from trivet.browser import async_bridge

if TYPE_CHECKING:
    from playwright import async_api

P = ParamSpec("P")
T = TypeVar("T")


class Check(Protocol[P]):
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, target: "async_api.Page | async_api.Locator", /, *args: Any, **options: Any
    ) -> Coroutine[Any, Any, None]: ...

    @overload
    def __call__(self, *args: P.args, **options: P.kwargs) -> None: ...


class AsyncChecks:
    def __init__(self) -> None:
        self.test_context = Context()
        """The running test's variables. anyio runs every test in a task that has the first's."""
        self._unfinished: dict[Coroutine[Any, Any, Any], str] = {}
        self._own_tasks: list[asyncio.Task[Any]] = []

    def start(self, name: str, work: Callable[[], T]) -> Coroutine[Any, Any, T]:
        def in_test_context() -> T:
            __tracebackhide__ = True
            for variable, value in self.test_context.items():
                variable.set(value)
            return work()

        async def check() -> Any:
            __tracebackhide__ = True
            task = asyncio.current_task()
            if task and task.get_coro() is coroutine:
                self._own_tasks.append(task)
            try:
                return await async_bridge.run(in_test_context)
            finally:
                self._unfinished.pop(coroutine, None)

        coroutine = check()
        self._unfinished[coroutine] = name
        return coroutine

    def take_unawaited(self) -> list[str]:
        """Return the names of the checks that were called, and neither finished nor cancelled."""
        unfinished, self._unfinished = self._unfinished, {}
        names = []
        for coroutine, name in unfinished.items():
            state = inspect.getcoroutinestate(coroutine)
            if state != inspect.CORO_CLOSED and name not in names:
                names.append(name)
            if state == inspect.CORO_CREATED:
                coroutine.close()
        return names

    def take_tasks(self) -> list[asyncio.Task[Any]]:
        """Return the tasks that were made of a check, as by `asyncio.create_task`."""
        tasks, self._own_tasks = self._own_tasks, []
        return tasks


ASYNC_CHECKS = AsyncChecks()


def also_async(check: Callable[P, None]) -> Check[P]:
    """Have the check return a coroutine when it is given an async page or locator."""

    def on_views(args: tuple[Any, ...], options: dict[str, Any]) -> None:
        __tracebackhide__ = True
        check(*async_bridge.view_of(args), **async_bridge.view_of(options))

    @wraps(check)
    def either(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        if any(map(async_bridge.is_async, [*args, *options.values()])):
            return ASYNC_CHECKS.start(check.__name__, partial(on_views, args, options))
        return check(*args, **options)

    return cast(Check[P], either)
