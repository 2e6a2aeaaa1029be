"""`assert_screenshot`, which compares a page or an element with its baseline."""

import platform
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Protocol
from weakref import WeakKeyDictionary

from playwright.sync_api import Browser, Locator, Page

from trivet.checks.page_scripts import page_of, place_of
from trivet.checks.screenshots.stable_capture import stable_capture
from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Finding


class BaselineStore(Protocol):
    """The baselines of the test that is running."""

    def check(
        self, name: str | None, build: str, capture: Callable[..., bytes], tolerance: float | None
    ) -> Finding | None: ...


BASELINE_STORE: ContextVar[BaselineStore | None] = ContextVar("baseline_store", default=None)
_BUILDS: WeakKeyDictionary[Browser, str] = WeakKeyDictionary()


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
    if not (store := BASELINE_STORE.get()):
        raise ConfigError("assert_screenshot works only in tests under a Trivet suite's folder.")
    if tolerance is not None and not 0 <= tolerance < 1:
        raise ConfigError(f"`tolerance` must be at least 0 and less than 1, not {tolerance!r}.")
    capture = partial(stable_capture, target, mask=mask, full_page=full_page, timeout=timeout)
    if finding := store.check(name, _build_of(page_of(target)), capture, tolerance):
        raise CheckFailed([finding.model_copy(update={"pages": place_of(target)})])


def _build_of(page: Page) -> str:
    if not (browser := page.context.browser):
        raise ConfigError("assert_screenshot cannot tell which browser this page belongs to.")
    if browser not in _BUILDS:
        parts = platform.system(), platform.machine(), _engine_of(browser), browser.version
        _BUILDS[browser] = "-".join(parts).lower()
    return _BUILDS[browser]


def _engine_of(browser: Browser) -> str:
    """Name the browser. Chromium's headless shell draws text differently from the full browser."""
    if browser.browser_type.name != "chromium":
        return browser.browser_type.name
    session = browser.new_browser_cdp_session()
    product = session.send("Browser.getVersion")["product"]
    session.detach()
    return "chromium-shell" if product.startswith("Headless") else "chromium"
