"""Gives a scan's findings pictures of their places, and keeps secrets out of all its pictures.

Only the whole site shows that a link is dead, so the pages with findings are loaded once more.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from trivet.browser.place_screenshot import screenshot_of_place
from trivet.docs.cache.visits import Visits
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.optional_checks import read_shown_text
from trivet.docs.crawl.tab import Tab
from trivet.docs.site.pages import SitePage
from trivet.findings import Finding
from trivet.redaction.masking import Secrets

PLACES_PER_SCAN = 40
_PLACES_PER_PAGE = 10


def chosen_places(findings: Sequence[Finding], paths: Collection[str]) -> dict[str, list[str]]:
    """Return the locators to outline, by page. Codes take turns, so that a flood starves none."""
    turns: Counter[str] = Counter()
    ranked = []
    for finding in findings:
        page = "".join(finding.pages[:1])
        if finding.locator and finding.severity != "known" and page in paths:
            turns[finding.code] += 1
            ranked.append((finding.severity, turns[finding.code], page, finding.locator))
    chosen: dict[str, list[str]] = {}
    count = 0
    for _, _, page, locator in sorted(ranked):
        if count == PLACES_PER_SCAN:
            break
        locators = chosen.setdefault(page, [])
        if len(locators) < _PLACES_PER_PAGE and locator not in locators:
            locators.append(locator)
            count += 1
    return chosen


def take_places(
    visits: Visits, wanted: dict[SitePage, list[str]], secrets: Secrets
) -> dict[tuple[str, str], bytes]:
    """Return the picture of each place that was found, by its page's path and its locator."""
    has_secrets = bool(secrets.values)

    def outline(tab: Tab, page: SitePage) -> Observation:
        loaded = tab.visit(page)
        seen = Observation(failure=loaded.failure, unfinished=loaded.unfinished)
        if loaded.failure or loaded.redirected_to:
            return seen
        for locator in wanted[page]:
            tab.watchdog.restart()
            place = screenshot_of_place(tab.page, locator)
            if place:
                seen.place_screenshots[locator] = place.png
        if has_secrets:
            seen.diagrams = loaded.diagrams  # their labels may be in closed shadow roots
            read_shown_text(tab, seen)
        return seen

    pictures = {}
    outcomes = visits.each("places", outline, [*wanted], lambda page: [wanted[page], has_secrets])
    for page, seen in outcomes:
        if isinstance(seen, Observation):
            drop_screenshots_of_secrets(page.file, seen, secrets)
            for locator, png in seen.place_screenshots.items():
                pictures[page.path, locator] = png
    return pictures


def drop_screenshots_of_secrets(html_file: Path, seen: Observation, secrets: Secrets) -> None:
    for index, diagram in enumerate(seen.diagrams):
        if secrets.appear_in("\n".join([diagram.source or "", *diagram.texts])):
            seen.diagram_screenshots.pop(index, None)
            seen.screenshot, seen.place_screenshots = None, {}
    if seen.screenshot or seen.place_screenshots:
        html = html_file.read_text("utf-8", "replace")
        if secrets.appear_in(html) or secrets.appear_in(seen.shown_text):
            seen.screenshot, seen.place_screenshots = None, {}
