"""The only module that changes Playwright's classes and objects.

Playwright has no hook for a browser that is launched, a context that is opened or a page that is
about to close. The last part makes up for what it lacked or got wrong before version 1.65.
"""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.metadata import version
from typing import Any, Protocol

from greenlet import getcurrent  # type: ignore[import-untyped]
from packaging.version import Version
from playwright.sync_api import (
    Browser,
    BrowserContext,
    BrowserType,
    CDPSession,
    Error,
    Page,
    sync_playwright,
)

unpatched_launch = BrowserType.launch
unpatched_new_context = Browser.new_context
_WAYS_TO_A_BROWSER = ("launch", "launch_persistent_context", "connect", "connect_over_cdp")


class Owner(Protocol):
    """Takes charge of every browser and context that is opened while Playwright is patched."""

    def launch(self, engine: BrowserType, options: dict[str, Any]) -> Browser: ...

    def new_context(self, browser: Browser, options: dict[str, Any]) -> BrowserContext: ...

    def before_unguardable(self, method: str) -> None:
        """Raise to refuse a call of this `BrowserType` method, whose pages cannot be guarded."""

    def adopt(self, context: BrowserContext) -> None:
        """Watch a persistent context, which comes with its browser."""

    def close_contexts(self, browser: Browser | None) -> None:
        """Close the contexts of a browser, or of this thread, while they can still be read."""


@contextmanager
def patched(owner: Owner) -> Iterator[None]:
    manager = type(sync_playwright())
    close_browser, stop_playwright = Browser.close, manager.__exit__

    def launch(engine: BrowserType, **options: Any) -> Browser:
        return owner.launch(engine, options)

    def new_context(browser: Browser, **options: Any) -> BrowserContext:
        return owner.new_context(browser, options)

    def new_page(browser: Browser, **options: Any) -> Page:
        context = new_context(browser, **options)
        page = context.new_page()
        vars(page)["close"] = lambda **_: context.close()
        return page

    def unguardable(name: str) -> Callable[..., Any]:
        original = getattr(BrowserType, name)

        def method(*args: Any, **options: Any) -> Any:
            owner.before_unguardable(name)
            made = original(*args, **options)
            if isinstance(made, BrowserContext):
                owner.adopt(made)
            return made

        return method

    def close(browser: Browser, **options: Any) -> None:
        owner.close_contexts(browser)
        close_browser(browser, **options)

    def stop(playwright: Any, *error: Any) -> None:
        try:
            if KeyboardInterrupt not in error:
                owner.close_contexts(None)
        finally:
            stop_playwright(playwright, *error)

    with ExitStack() as undo:
        _replace(undo, BrowserType, "launch", launch)
        for name in _WAYS_TO_A_BROWSER[1:]:
            _replace(undo, BrowserType, name, unguardable(name))
        _replace(undo, Browser, "new_context", new_context)
        _replace(undo, Browser, "new_page", new_page)
        _replace(undo, Browser, "close", close)
        _replace(undo, manager, "__exit__", stop)
        yield


@contextmanager
def async_api_refused(refuse: Callable[[], None]) -> Iterator[None]:
    """Call `refuse` in place of each method with which the async API gets a browser."""
    from playwright import async_api  # slow to load, and few suites need it

    with ExitStack() as undo:
        for name in _WAYS_TO_A_BROWSER:
            _replace(undo, async_api.BrowserType, name, lambda *_, **__: refuse())
        yield


def _replace(undo: ExitStack, kind: type, name: str, method: Callable[..., Any]) -> None:
    undo.callback(setattr, kind, name, getattr(kind, name))
    setattr(kind, name, method)


def take_over_closing(context: BrowserContext, close: Callable[..., None]) -> Callable[..., None]:
    """Make `close` the context's method. Return Playwright's own."""
    original = context.close
    vars(context)["close"] = close
    return original


def prepare_new_pages(context: BrowserContext, step: Callable[[Page], None]) -> None:
    """Have `context.new_page` call `step` with each page, before its caller gets the page."""
    original = context.new_page

    def new_page(**options: Any) -> Page:
        page = original(**options)
        step(page)
        return page

    vars(context)["new_page"] = new_page


def before_pages_close(context: BrowserContext, step: Callable[[Page], None]) -> None:
    def on_page(page: Page) -> None:
        _precede(page, "close", lambda **_: step(page))

    context.on("page", on_page)


def before_tracing_starts_or_stops(context: BrowserContext, step: Callable[[], None]) -> None:
    for name in ("start", "stop"):
        _precede(context.tracing, name, lambda **_: step())


def before_trace_is_saved(context: BrowserContext, step: Callable[[str], None]) -> None:
    def with_path(path: object = None, **_: object) -> None:
        if path:
            step(str(path))

    # In older versions of Playwright, `request` has no tracing of its own.
    for tracing in {context.tracing, getattr(context.request, "tracing", context.tracing)}:
        for name in ("stop", "stop_chunk"):
            _precede(tracing, name, with_path)


def _precede(target: object, name: str, step: Callable[..., None]) -> None:
    """Have one object's method call `step` first, with the same keyword arguments."""

    def method(original: Callable[..., Any], **options: Any) -> Any:
        step(**options)
        return original(**options)

    vars(target)[name] = partial(method, getattr(target, name))


@cache
def _is_before(release: str) -> bool:
    return Version(version("playwright")) < Version(release)


def storage_state(context: BrowserContext) -> Any:
    """Return the context's storage, with IndexedDB if this version can read it."""
    if _is_before("1.51"):
        return context.storage_state()
    return context.storage_state(indexed_db=True)


def survive_ctrl_c() -> None:
    """Raise KeyboardInterrupt in the caller, not in the greenlet that runs Playwright's loop.

    It would end that greenlet, and every later call, as in a teardown, would spin for ever.
    """
    is_main = threading.current_thread() is threading.main_thread()
    is_default = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if _is_before("1.65") and is_main and is_default:
        signal.signal(signal.SIGINT, _interrupt_main_greenlet)


def _interrupt_main_greenlet(*_: object) -> None:
    main = getcurrent()
    while main.parent is not None:
        main = main.parent
    main.throw(KeyboardInterrupt)


def fail_calls_on_disconnect(session: CDPSession, browser: Browser) -> None:
    """Make a pending `session.send` raise if the browser dies. It would never return."""
    if not _is_before("1.65"):
        return
    send = session.send
    pending = 0

    def send_or_fail(method: str, params: dict[str, Any] | None = None) -> Any:
        nonlocal pending
        if not pending:
            browser.on("disconnected", cancel_calls)
        pending += 1
        try:
            return send(method, params)
        except asyncio.CancelledError:
            raise Error(f"{method}: the browser has been closed") from None
        finally:
            pending -= 1
            if not pending:
                browser.remove_listener("disconnected", cancel_calls)

    def cancel_calls(_: Browser) -> None:
        for task in asyncio.all_tasks():
            if getattr(task.get_coro(), "__qualname__", "") == "CDPSession.send":
                task.cancel()

    vars(session)["send"] = send_or_fail
