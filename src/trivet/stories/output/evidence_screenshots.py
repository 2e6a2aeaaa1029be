"""Takes a capture's screenshots, one for each of its viewports."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from playwright.sync_api import BrowserContext, Page, TimeoutError, expect

from trivet.checks.screenshots.stable_capture import stable_capture
from trivet.config.fixed import Viewport
from trivet.config.stories import Capture

_NETWORK_IDLE_TIMEOUT_MS = 5_000


def capture_url(
    context: BrowserContext, url: str, capture: Capture, viewports: Mapping[str, Viewport]
) -> Iterator[tuple[str, bytes]]:
    """Load the URL in a new page for each viewport, as a visitor with that window size would."""
    for name in dict.fromkeys(capture.viewports):
        with context.new_page() as page:
            _resize(page, viewports[name])
            response = page.goto(url)
            if response and response.status >= 400:
                raise AssertionError(f"{url} responded with status {response.status}.")
            if not capture.wait_for:
                # A page that keeps a request open never becomes idle, so capture it as it is.
                with suppress(TimeoutError):
                    page.wait_for_load_state("networkidle", timeout=_NETWORK_IDLE_TIMEOUT_MS)
            yield name, _screenshot(page, capture)


def capture_page(
    page: Page, capture: Capture, viewports: Mapping[str, Viewport]
) -> Iterator[tuple[str, bytes]]:
    before = page.viewport_size
    for name in dict.fromkeys(capture.viewports):
        _resize(page, viewports[name])
        yield name, _screenshot(page, capture)
    if before:
        page.set_viewport_size(before)


def _resize(page: Page, viewport: Viewport) -> None:
    page.set_viewport_size({"width": viewport.width, "height": viewport.height})


def _screenshot(page: Page, capture: Capture) -> bytes:
    if capture.wait_for:
        expect(page.locator(capture.wait_for).first).to_be_visible()
    mask = [page.locator(selector) for selector in capture.mask]
    return stable_capture(page, mask=mask, full_page=capture.full_page)
