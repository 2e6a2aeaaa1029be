"""Runs the opt-in checks (axe, overflow and dark) on a page, and takes its screenshots."""

import io
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, Literal

from playwright.sync_api import Error

from trivet.browser.recording import ErrorResponse, FailedLoad
from trivet.browser.rules import is_failure
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.tab import Navigated, Tab
from trivet.docs.site.pages import SitePage
from trivet.redaction.pictures import shown_text
from trivet.renderers.mermaid.rules import problem_in

Pictures = Literal["none", "faults", "all"]
"""Which pages and diagrams a scan takes screenshots of."""
# Well under WCAG's 4.5, because this check reports only labels that cannot be read at all.
_MIN_CONTRAST = 2.0


def inspect_page(
    tab: Tab, page: SitePage, checks: Collection[str], pictures: Pictures, has_secrets: bool
) -> Observation:
    seen = tab.visit(page)
    if seen.redirected_to or seen.failure:
        return seen
    try:
        if "axe" in checks:
            from trivet.checks.accessibility import accessibility_findings

            tab.watchdog.restart()
            seen.optional_findings += accessibility_findings(tab.page)
        if "overflow" in checks:
            _check_overflow(tab, seen)
        if pictures != "none":
            _take_screenshots(tab, seen, of_all=pictures == "all")
        if has_secrets and seen.screenshot:
            read_shown_text(tab, seen)
        if "dark" in checks and seen.diagrams:
            _check_dark(tab, page, seen)
    except Navigated:
        seen.failure = "navigated away while it was being inspected"
    return seen


def _check_overflow(tab: Tab, seen: Observation) -> None:
    from trivet.checks.layout import overflow_findings
    from trivet.config.fixed import BUILT_IN_VIEWPORTS

    tab.watchdog.restart()
    usual, phone = tab.page.viewport_size, BUILT_IN_VIEWPORTS["phone"]
    assert usual
    tab.page.set_viewport_size({"width": phone.width, "height": phone.height})
    found = overflow_findings(tab.page)
    if not found and tab.call("unclip"):
        for finding in overflow_findings(tab.page):
            message = finding.message.replace("so the page scrolls sideways", "and is cut off")
            found.append(finding.model_copy(update={"message": message}))
    seen.optional_findings += found
    tab.page.set_viewport_size(usual)


def _screenshot_of(tab: Tab, index: int) -> bytes | None:
    box = tab.call("show", index)
    return tab.page.screenshot(clip=box, full_page=True, animations="disabled") if box else None


def _take_screenshots(tab: Tab, seen: Observation, *, of_all: bool) -> None:
    diagrams = [i for i, diagram in enumerate(seen.diagrams) if of_all or problem_in(diagram)]
    requests: list[ErrorResponse | FailedLoad] = [*seen.error_responses, *seen.failed_loads]
    missing = any(map(is_failure, requests))
    is_undrawn = any(drawing.state != "drawn" for drawing in seen.drawings)
    has_error = seen.errors or seen.logged or seen.violations
    has_problem = has_error or missing or seen.optional_findings or is_undrawn
    if has_problem or diagrams or (of_all and tab.page.url == tab.served.url):
        seen.screenshot = tab.page.screenshot()
    for index in diagrams:
        screenshot = _screenshot_of(tab, index)
        if screenshot:
            seen.diagram_screenshots[index] = screenshot


def read_shown_text(tab: Tab, seen: Observation) -> None:
    """A script may have shown a secret that the page's file does not hold."""
    tab.watchdog.restart()
    try:
        seen.shown_text = shown_text(tab.page)
    except Error:
        seen.screenshot, seen.place_screenshots = None, {}


def _check_dark(tab: Tab, page: SitePage, seen: Observation) -> None:
    """Check the labels in the dark palette. Reload, as a site may pick a theme only on load."""
    tab.page.emulate_media(color_scheme="dark")
    dark, is_dark = tab.visit(page), True
    with suppress(Navigated):  # some sites reload to draw again
        is_dark = tab.call("goDark")
    if is_dark and not dark.failure:
        dark = tab.read_again(page)
    if dark.failure:
        seen.failure = f"{dark.failure} in the dark palette"
    elif is_dark:
        _compare_with_light(tab, dark, seen)
    tab.page.emulate_media(color_scheme="light")


def _compare_with_light(tab: Tab, dark: Observation, seen: Observation) -> None:
    for index, light in enumerate(seen.diagrams):
        if index >= len(dark.diagrams) or problem_in(dark.diagrams[index]):
            if not problem_in(light):
                seen.unreadable[index] = []
            continue
        png = _screenshot_of(tab, index)
        if not png:
            continue
        labels = _unreadable_labels(png, tab.call("labelColours", index))
        if labels:
            seen.unreadable[index] = labels
            if seen.diagram_screenshots:
                seen.diagram_screenshots[index] = png


def _unreadable_labels(screenshot: bytes, labels: Sequence[dict[str, Any]]) -> list[str]:
    """Return the labels with too little contrast against the commonest colour in their box."""
    from PIL import Image

    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    unreadable = []
    for label in labels:
        left, top, right, bottom = map(round, label["box"])
        if left < 0 or top < 0 or right > image.width or bottom > image.height:
            continue
        patch = image.crop((left, top, right, bottom))
        counts: Any = patch.getcolors(patch.width * patch.height)
        background = max(counts)[1]
        *colour, alpha = label["colour"]
        channels = zip(colour, background, strict=True)
        blended = [(front * alpha + back * (255 - alpha)) / 255 for front, back in channels]
        # Bold or tiny text can cover most of its box. The real background is then another colour.
        others = [found for _, found in counts] if tuple(colour) == background else [blended]
        if max(_contrast(other, background) for other in others) < _MIN_CONTRAST:
            unreadable.append(label["text"])
    return list(dict.fromkeys(unreadable))


def _contrast(one: Sequence[float], other: Sequence[float]) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Sequence[float]) -> float:
    scaled = (channel / 255 for channel in colour)
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in scaled)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
