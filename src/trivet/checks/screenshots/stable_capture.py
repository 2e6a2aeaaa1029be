"""Takes a screenshot once the page has stopped changing."""

import time
from collections.abc import Sequence
from typing import Any

from playwright.sync_api import Locator, Page

from trivet.checks.page_scripts import page_of, place_of, script, shown_frames
from trivet.errors import CheckFailed, ConfigError
from trivet.findings import Code, Finding


def stable_capture(
    target: Page | Locator,
    *,
    mask: Sequence[Locator] = (),
    full_page: bool = False,
    timeout: float = 5,
) -> bytes:
    """Return a PNG, taken once fonts and images have loaded and two screenshots in a row match."""
    __tracebackhide__ = True
    if not isinstance(mask, Sequence) or not all(isinstance(one, Locator) for one in mask):
        raise ConfigError('`mask` takes a list of locators, such as [page.locator("time")].')
    options: dict[str, Any] = {"mask": mask, "animations": "disabled", "scale": "css"}
    if not isinstance(target, Locator):
        options["full_page"] = full_page
    elif full_page:
        raise ConfigError("`full_page` is only for a page. An element is always captured whole.")
    waiting = {"isWhole": full_page or isinstance(target, Locator), "timeout": timeout * 1000}
    for frame, _ in shown_frames(page_of(target).main_frame):
        frame.evaluate(script("dom", "wait_for_images"), waiting)
    previous = target.screenshot(**options)
    deadline = time.monotonic() + timeout
    # A busy machine may take too few screenshots before the deadline, so always try three.
    attempts = 0
    while attempts < 3 or time.monotonic() < deadline:
        if (current := target.screenshot(**options)) == previous:
            return current
        previous, attempts = current, attempts + 1
    message = f"No two screenshots in a row were the same within {timeout:g} s."
    finding = Finding(code=Code.SCREENSHOT_UNSTABLE, pages=place_of(target), message=message)
    raise CheckFailed([finding])
