"""Takes screenshots of the pages that a failed test has open."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from playwright.sync_api import Error, Page

from trivet.browser.place_screenshot import locator_of_file, screenshot_of_place
from trivet.findings import Finding
from trivet.findings.causes import by_cause, url_in
from trivet.redaction.pictures import TIMEOUT_MS, shown_text
from trivet.report.model import Screenshot

# Each screenshot takes time, and a page can have thousands of missing images.
_PLACES_PER_TEST = 5


def screenshots_of(pages: Iterable[Page]) -> list[Screenshot]:
    """Take a screenshot of each page, skipping any whose text cannot be checked for secrets."""
    screenshots = []
    for page in pages:
        with suppress(Error):
            png = page.screenshot(timeout=TIMEOUT_MS, scale="css")
            shows = shown_text(page)
            if shows.strip() or page.url != "about:blank":
                screenshots.append(Screenshot(caption=page.url, png=png, shows=shows))
    return screenshots


def screenshots_of_places(
    pages: Sequence[Page], findings: Iterable[Finding], shows: str
) -> list[Screenshot]:
    """Take a screenshot of each element that broke a rule, or asked for a missing file."""
    firsts = {cause: first for cause, [first, *_] in by_cause(findings).items()}
    causes = [cause for cause, first in firsts.items() if first.locator or url_in(first)]
    screenshots = []
    for cause in causes[:_PLACES_PER_TEST]:
        first = firsts[cause]
        for page in pages:
            place = screenshot_of_place(page, first.locator or locator_of_file(url_in(first)))
            if place:
                caption = f"{place.element} on {page.url}"
                screenshots.append(
                    Screenshot(caption=caption, png=place.png, shows=shows, cause=cause)
                )
                break
    return screenshots
