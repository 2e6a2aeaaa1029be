"""The only module that changes Playwright's classes and objects.

Playwright has no hook for a browser that is launched, a context that is opened or a page that is
about to close.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from typing import Any, Protocol
from weakref import WeakKeyDictionary, WeakSet

from greenlet import getcurrent  # type: ignore[import-untyped]
from playwright import async_api, sync_api
from playwright.sync_api import Browser, BrowserContext, BrowserType, Page

from trivet.browser.async_bridge import SyncView, as_async, as_sync

_UNGUARDABLE = ("launch_persistent_context", "connect", "connect_over_cdp")
_Method = Callable[..., Any]
_OPTIONS: WeakKeyDictionary[BrowserContext, dict[str, Any]] = WeakKeyDictionary()


def _either_api(method: _Method, async_method: _Method) -> _Method:
    """Join Playwright's own two methods into one, which also takes the view of an async object."""

    @wraps(method)
    def call(target: object, /, *args: Any, **options: Any) -> Any:
        if isinstance(target, SyncView):
            return target.call(async_method, target, *args, **options)
        return method(target, *args, **options)

    return call


unpatched_launch: Callable[..., Browser] = _either_api(
    BrowserType.launch, async_api.BrowserType.launch
)
_new_context = _either_api(Browser.new_context, async_api.Browser.new_context)


def unpatched_new_context(browser: Browser, **options: Any) -> BrowserContext:
    context: BrowserContext = _new_context(browser, **options)
    _OPTIONS[context] = options
    return context


def _with_environment(options: dict[str, Any]) -> dict[str, Any]:
    """Keep a browser from the driver's TMPDIR, which may be too long for Chromium's socket."""
    if options.get("env") is None:
        return {**options, "env": dict(os.environ)}
    return options


class Owner(Protocol):
    """Takes charge of every browser and context that is opened while Playwright is patched.

    It gets the objects of the async API as their synchronous views.
    """

    def launch(self, engine: BrowserType, options: dict[str, Any]) -> Browser: ...

    def new_context(self, browser: Browser, options: dict[str, Any]) -> BrowserContext: ...

    def before_unguardable(self, engine: BrowserType, method: str) -> None:
        """Raise to refuse a call of this `BrowserType` method, whose pages cannot be guarded."""

    def adopt(self, engine: BrowserType, context: BrowserContext) -> None:
        """Watch a persistent context, which comes with its browser."""

    def close_contexts(self, *of: Browser | BrowserType) -> None:
        """Close the contexts of these browsers or engines, while they can still be read."""


@contextmanager
def patched(owner: Owner) -> Iterator[None]:
    def launch(_: _Method, engine: BrowserType, **options: Any) -> Browser:
        return owner.launch(engine, _with_environment(options))

    def new_context(_: _Method, browser: Browser, **options: Any) -> BrowserContext:
        return owner.new_context(browser, options)

    def new_page(_: _Method, browser: Browser, **options: Any) -> Page:
        context = owner.new_context(browser, options)
        page = context.new_page()
        set_method(page, "close", lambda **_: context.close())
        return page

    def unguardable(original: _Method, engine: BrowserType, *args: Any, **options: Any) -> Any:
        owner.before_unguardable(engine, original.__name__)
        if original.__name__ == "launch_persistent_context":
            options = _with_environment(options)
        made = original(engine, *args, **options)
        if isinstance(made, BrowserContext):
            _OPTIONS[made] = options
            owner.adopt(engine, made)
        return made

    def close(original: _Method, browser: Browser, **options: Any) -> None:
        owner.close_contexts(browser)
        original(browser, **options)

    def start(original: _Method, manager: object) -> Any:
        playwright = original(manager)
        vars(manager)["engines"] = playwright.chromium, playwright.firefox, playwright.webkit
        return playwright

    def stop(original: _Method, manager: object, *error: Any) -> None:
        try:
            if KeyboardInterrupt not in error:
                owner.close_contexts(*vars(manager).get("engines", ()))
        finally:
            original(manager, *error)

    with ExitStack() as undo:
        for api in (sync_api, async_api):
            _replace(undo, api.BrowserType, "launch", launch)
            for name in _UNGUARDABLE:
                _replace(undo, api.BrowserType, name, unguardable)
            _replace(undo, api.Browser, "new_context", new_context)
            _replace(undo, api.Browser, "new_page", new_page)
            _replace(undo, api.Browser, "close", close)
        _replace(undo, type(sync_api.sync_playwright()), "__enter__", start)
        _replace(undo, type(sync_api.sync_playwright()), "__exit__", stop)
        _replace(undo, type(async_api.async_playwright()), "__aenter__", start)
        _replace(undo, type(async_api.async_playwright()), "__aexit__", stop)
        yield


@contextmanager
def after_api_contexts_open(step: Callable[[Any, dict[str, Any]], None]) -> Iterator[None]:
    """Call `step` with each result of `playwright.request.new_context`, and its options."""

    def new_context(original: _Method, request: object, **options: Any) -> Any:
        __tracebackhide__ = True
        context = original(request, **options)
        step(context, options)
        return context

    with ExitStack() as undo:
        for api in (sync_api, async_api):
            _replace(undo, api.APIRequest, "new_context", new_context)
        yield


def _replace(undo: ExitStack, kind: type, name: str, method: _Method) -> None:
    """`method` gets the original, in synchronous form, before the arguments of the call."""
    original = getattr(kind, name)
    undo.callback(setattr, kind, name, original)
    if kind.__module__.startswith("playwright.async_api"):
        setattr(kind, name, as_async(partial(method, as_sync(original))))
    else:
        setattr(kind, name, lambda *args, **options: method(original, *args, **options))


def set_method(target: object, name: str, method: _Method) -> None:
    """Replace a method of one object. A view does it for its async object."""
    setattr(target, name, method)


def take_over_closing(context: BrowserContext, close: Callable[..., None]) -> Callable[..., None]:
    """Make `close` the context's method. Return Playwright's own."""
    original = context.close
    set_method(context, "close", close)
    return original


def prepare_new_pages(context: BrowserContext, step: Callable[[Page], None]) -> None:
    """Have `context.new_page` call `step` with each page, before its caller gets the page."""
    original = context.new_page

    def new_page(**options: Any) -> Page:
        page = original(**options)
        step(page)
        return page

    set_method(context, "new_page", new_page)


def before_pages_close(context: BrowserContext, step: Callable[[Page], None]) -> None:
    _for_each_page(context, lambda page: before_calls(page, "close", lambda **_: step(page)))


def after_pages_close(context: BrowserContext, step: Callable[[], None]) -> None:
    _for_each_page(context, lambda page: after_calls(page, "close", lambda _: step()))


def before_tracing_starts_or_stops(context: BrowserContext, step: Callable[[], None]) -> None:
    for name in ("start", "stop"):
        before_calls(context.tracing, name, lambda **_: step())


def before_trace_is_saved(context: BrowserContext, step: Callable[[str], None]) -> None:
    def with_path(path: object = None, **_: object) -> None:
        if path:
            step(str(path))

    # In older versions of Playwright, `request` has no tracing of its own.
    for tracing in {context.tracing, getattr(context.request, "tracing", context.tracing)}:
        for name in ("stop", "stop_chunk"):
            before_calls(tracing, name, with_path)


def before_har_is_recorded(context: BrowserContext, step: Callable[[Any], None]) -> None:
    """Call `step` with the path of each HAR file that the context will write."""

    def if_updated(har: object, *, update: bool | None = None, **_: object) -> None:
        if update:
            step(har)

    if options_of(context).get("record_har_path"):
        step(options_of(context)["record_har_path"])
    before_calls(context, "route_from_har", if_updated)
    _for_each_page(context, lambda page: before_calls(page, "route_from_har", if_updated))
    if hasattr(context.tracing, "start_har"):  # which older versions lack
        before_calls(context.tracing, "start_har", lambda path, **_: step(path))


def replace_replayed_hars(context: BrowserContext, replacement: Callable[[Any], Any]) -> None:
    """Have `route_from_har` replay the file that `replacement` returns for the given one."""

    def change(target: BrowserContext | Page) -> None:
        original = target.route_from_har

        def route_from_har(har: Any, **options: Any) -> None:
            __tracebackhide__ = True
            original(har if options.get("update") else replacement(har), **options)

        set_method(target, "route_from_har", route_from_har)

    change(context)
    _for_each_page(context, change)


def _for_each_page(context: BrowserContext, step: Callable[[Page], None]) -> None:
    """A listener alone is too late, as `new_page` may return while an earlier listener waits."""
    prepared: WeakSet[Page] = WeakSet()

    def once(page: Page) -> None:
        if page not in prepared:
            prepared.add(page)
            step(page)

    context.on("page", once)
    prepare_new_pages(context, once)


def before_calls(target: object, name: str, step: Callable[..., None]) -> None:
    """Have one object's method call `step` first, with the same arguments."""
    original = getattr(target, name)

    def method(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        step(*args, **options)
        return original(*args, **options)

    set_method(target, name, method)


def after_calls(target: object, name: str, step: Callable[[Any], None]) -> None:
    """Have one object's method give its result to `step` too."""
    original = getattr(target, name)

    def method(*args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        result = original(*args, **options)
        step(result)
        return result

    set_method(target, name, method)


def options_of(context: BrowserContext) -> dict[str, Any]:
    """Return the options that a context was opened with, which Playwright does not tell."""
    return _OPTIONS.get(context, {})


def is_in_the_tests_own_code() -> bool:
    """Whether this is neither another thread nor a listener, so that Playwright can be called."""
    return threading.current_thread() is threading.main_thread() and getcurrent().parent is None
