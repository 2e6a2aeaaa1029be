"""Photographing a capture's page at each of its viewports."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from playwright.sync_api import BrowserContext, Page, TimeoutError, expect

from trivet.checks.screenshots.stable_capture import stable_capture
from trivet.config.fixed import Viewport
from trivet.config.stories import Capture

_QUIET_WITHIN = 5_000


def visit(
    context: BrowserContext, address: str, capture: Capture, viewports: Mapping[str, Viewport]
) -> Iterator[tuple[str, bytes]]:
    """Load the address afresh at each size, as a visitor with that window would."""
    for name in dict.fromkeys(capture.viewports):
        with context.new_page() as page:
            _resize(page, viewports[name])
            answer = page.goto(address)
            if answer and answer.status >= 400:
                raise AssertionError(f"{address} answered {answer.status}.")
            if not capture.wait_for:
                # A page that keeps a request open never falls quiet, and is taken as it is.
                with suppress(TimeoutError):
                    page.wait_for_load_state("networkidle", timeout=_QUIET_WITHIN)
            yield name, _shoot(page, capture)


def as_it_stands(
    page: Page, capture: Capture, viewports: Mapping[str, Viewport]
) -> Iterator[tuple[str, bytes]]:
    before = page.viewport_size
    for name in dict.fromkeys(capture.viewports):
        _resize(page, viewports[name])
        yield name, _shoot(page, capture)
    if before:
        page.set_viewport_size(before)


def _resize(page: Page, viewport: Viewport) -> None:
    page.set_viewport_size({"width": viewport.width, "height": viewport.height})


def _shoot(page: Page, capture: Capture) -> bytes:
    if capture.wait_for:
        expect(page.locator(capture.wait_for).first).to_be_visible()
    mask = [page.locator(selector) for selector in capture.mask]
    return stable_capture(page, mask=mask, full_page=capture.full_page)
