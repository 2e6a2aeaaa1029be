"""Makes a check awaitable on an async page, and remembers each one until it has been awaited."""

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

    def start(self, name: str, work: Callable[[], T]) -> Coroutine[Any, Any, T]:
        def in_test_context() -> T:
            __tracebackhide__ = True
            for variable, value in self.test_context.items():
                variable.set(value)
            return work()

        async def check() -> Any:
            __tracebackhide__ = True
            try:
                return await async_bridge.run(in_test_context)
            finally:
                self._unfinished.pop(coroutine, None)

        coroutine = check()
        self._unfinished[coroutine] = name
        return coroutine

    def take_unawaited(self) -> list[str]:
        """Return the names of the checks that were called and have not finished."""
        unfinished, self._unfinished = self._unfinished, {}
        for coroutine in unfinished:
            if inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED:
                coroutine.close()
        return list(dict.fromkeys(unfinished.values()))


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
