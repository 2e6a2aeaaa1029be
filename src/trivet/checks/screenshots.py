"""`assert_screenshot`, which compares a page that has stopped changing with its baseline."""

import platform
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from playwright.sync_api import Browser, Locator, Page, Request

from trivet.browser.awaiting import also_async
from trivet.browser.launch import is_headless_shell
from trivet.browser.recorder import recorder_of
from trivet.checks.page_scripts import page_of, place_of, script, shown_frames
from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Code, Finding
from trivet.redaction.pictures import places_of_secrets

_DRAWN = ("image", "stylesheet", "font")
_PAUSE_MS = 100


class BaselineStore(Protocol):
    """The baselines of the test that is running."""

    def check(
        self, name: str | None, build: str, capture: Callable[..., bytes], tolerance: float | None
    ) -> Finding | None: ...


BASELINE_STORE: ContextVar[BaselineStore | None] = ContextVar("baseline_store", default=None)
_BUILDS: WeakKeyDictionary[Browser, str] = WeakKeyDictionary()


@also_async
def assert_screenshot(
    target: Page | Locator,
    name: str | None = None,
    *,
    mask: Sequence[Locator] = (),
    full_page: bool = False,
    tolerance: float | None = None,
    timeout: float = 5,
) -> None:
    """Assert that a page or an element looks like its baseline. `--update-screenshots` writes it.

    `name` defaults to the test's name. `mask` lists elements to cover, because they may change.
    `tolerance` is the fraction of pixels that may differ, and defaults to the suite's setting.
    The page has `timeout` seconds to match the baseline, or to finish loading for a new one.
    """
    __tracebackhide__ = True
    store = BASELINE_STORE.get()
    if not store:
        raise ConfigError("assert_screenshot works only in tests under a Trivet suite's folder.")
    if tolerance is not None and not 0 <= tolerance < 1:
        raise ConfigError(f"`tolerance` must be at least 0 and less than 1, not {tolerance!r}.")
    capture = partial(stable_capture, target, mask=mask, full_page=full_page, timeout=timeout)
    finding = store.check(name, _build_of(page_of(target)), capture, tolerance)
    if finding:
        raise CheckFailed([finding.model_copy(update={"pages": place_of(target)})])


def _build_of(page: Page) -> str:
    browser = page.context.browser
    if not browser:
        raise ConfigError("assert_screenshot cannot tell which browser this page belongs to.")
    if browser not in _BUILDS:
        parts = platform.system(), platform.machine(), _engine_of(browser), browser.version
        _BUILDS[browser] = "-".join(parts).lower()
    return _BUILDS[browser]


def _engine_of(browser: Browser) -> str:
    """Name the browser. Chromium's headless shell draws text differently from the full browser."""
    return "chromium-shell" if is_headless_shell(browser) else browser.browser_type.name


def _is_drawn(request: Request) -> bool:
    return request.resource_type in _DRAWN


def stable_capture(
    target: Page | Locator,
    *,
    mask: Sequence[Locator] = (),
    full_page: bool = False,
    timeout: float = 5,
    wait_for: Callable[[Request], bool] = _is_drawn,
    on_unfinished: Callable[[Request], None] = lambda request: None,
    retry_while: Callable[[bytes], bool] = lambda image: False,
) -> bytes:
    """Return a PNG, taken once two screenshots in a row match.

    Until the time-out it also waits for the requests that `wait_for` accepts, and for an image that
    `retry_while` does not reject. `on_unfinished` gets each request that outlasts the time-out.
    """
    __tracebackhide__ = True
    if not isinstance(mask, Sequence) or not all(isinstance(one, Locator) for one in mask):
        raise ConfigError('`mask` takes a list of locators, such as [page.locator("time")].')
    options: dict[str, Any] = {"animations": "disabled", "scale": "css"}
    if not isinstance(target, Locator):
        options["full_page"] = full_page
    elif full_page:
        raise ConfigError("`full_page` is only for a page. An element is always captured whole.")
    waiting = {"isWhole": full_page or isinstance(target, Locator), "timeout": timeout * 1000}
    page = page_of(target)
    for frame, _ in shown_frames(page.main_frame):
        frame.evaluate(script("dom", "wait_for_images"), waiting)

    options["mask"] = [*mask, *places_of_secrets(page)]

    def loading() -> list[Request]:
        return list(filter(wait_for, recorder_of(page.context).unfinished(page)))

    deadline = time.monotonic() + timeout
    previous = target.screenshot(**options)
    changes = 0
    # A busy machine may take too few screenshots before the deadline, so always try three.
    while changes < 3 or time.monotonic() < deadline:
        was_loading = loading()
        current = target.screenshot(**options)
        if current != previous:
            previous = current
            changes += 1
        elif time.monotonic() >= deadline:
            for request in loading():
                on_unfinished(request)
            return current
        elif not (was_loading or loading() or retry_while(current)):
            return current
        else:
            changes = 0
            page.wait_for_timeout(_PAUSE_MS)
    message = f"No two screenshots in a row were the same within {timeout:g} s."
    finding = Finding(code=Code.SCREENSHOT_UNSTABLE, pages=place_of(target), message=message)
    raise CheckFailed([finding])
