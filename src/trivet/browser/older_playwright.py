"""Makes up for what Playwright lacked or got wrong before version 1.65."""

import asyncio
import signal
import threading
from functools import cache
from importlib.metadata import version
from typing import Any

from greenlet import getcurrent  # type: ignore[import-untyped]
from packaging.version import Version
from playwright.sync_api import Browser, BrowserContext, CDPSession, Error

from trivet.browser.async_bridge import is_bridged
from trivet.browser.patch import set_method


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
    if _is_before("1.65") and is_main and is_default and not is_bridged():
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

    set_method(session, "send", send_or_fail)
