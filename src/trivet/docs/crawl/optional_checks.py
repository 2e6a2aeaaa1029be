"""What is done on a page only when asked: the opt-in checks, and pictures."""

import io
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.tab import Navigated, Tab
from trivet.docs.site.pages import SitePage
from trivet.renderers.mermaid.rules import problem_in, problems_in

# Well under WCAG's 4.5: this check is for labels that cannot be read, not for faint ones.
_LEAST_CONTRAST = 2.0


def inspect_page(tab: Tab, page: SitePage, checks: Collection[str], pictures: bool) -> Observation:
    seen = tab.visit(page)
    if seen.moved_to or seen.failure:
        return seen
    try:
        if "axe" in checks:
            from trivet.checks.accessibility import accessibility_findings

            tab.watchdog.restart()
            seen.opted_in += accessibility_findings(tab.page)
        if "overflow" in checks:
            _check_overflow(tab, seen)
        if pictures:
            _take_pictures(tab, seen)
        if "dark" in checks and seen.diagrams:
            _check_dark(tab, page, seen)
    except Navigated:
        seen.failure = "left for another while it was being examined"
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
    seen.opted_in += found
    tab.page.set_viewport_size(usual)


def _picture_of(tab: Tab, index: int) -> bytes | None:
    box = tab.call("show", index)
    return tab.page.screenshot(clip=box, full_page=True, animations="disabled") if box else None


def _take_pictures(tab: Tab, seen: Observation) -> None:
    has_fault = seen.errors or seen.missing or seen.opted_in or problems_in(seen.diagrams)
    if has_fault or seen.diagrams or tab.page.url == tab.served.url:
        seen.picture = tab.page.screenshot()
    for index in range(len(seen.diagrams)):
        if picture := _picture_of(tab, index):
            seen.diagram_pictures[index] = picture


def _check_dark(tab: Tab, page: SitePage, seen: Observation) -> None:
    """A second load, since a site may choose Mermaid's theme only as it starts."""
    tab.page.emulate_media(color_scheme="dark")
    tab.visit(page)
    is_dark = True
    with suppress(Navigated):  # some sites reload to draw again
        is_dark = tab.call("goDark")
    again = tab.read_again(page) if is_dark else Observation()
    seen.failure = again.failure
    for index, light in enumerate(seen.diagrams if is_dark else []):
        is_drawn = index < len(again.diagrams) and not problem_in(again.diagrams[index])
        if not is_drawn and not problem_in(light):
            seen.unreadable[index] = light.texts
        picture = _picture_of(tab, index) if is_drawn else None
        if picture and (labels := faint_labels(picture, tab.call("inks", index))):
            seen.unreadable[index] = labels
            if seen.diagram_pictures:
                seen.diagram_pictures[index] = picture
    tab.page.emulate_media(color_scheme="light")


def faint_labels(picture: bytes, inks: Sequence[dict[str, Any]]) -> list[str]:
    """A label's ground is the commonest colour in its box, whatever shapes lie under it."""
    from PIL import Image

    image = Image.open(io.BytesIO(picture)).convert("RGB")
    faint = []
    for ink in inks:
        left, top, right, bottom = map(round, ink["box"])
        if left < 0 or top < 0 or right > image.width or bottom > image.height:
            continue
        patch = image.crop((left, top, right, bottom))
        counts: Any = patch.getcolors(patch.width * patch.height)
        ground = max(counts)[1]
        *colour, alpha = ink["colour"]
        seen = [(c * alpha + g * (255 - alpha)) / 255 for c, g in zip(colour, ground, strict=True)]
        # Bold or tiny text can outnumber its ground, which is then among the other colours.
        others = [found for _, found in counts] if tuple(colour) == ground else [seen]
        if max(_contrast(other, ground) for other in others) < _LEAST_CONTRAST:
            faint.append(ink["text"])
    return list(dict.fromkeys(faint))


def _contrast(one: Sequence[float], other: Sequence[float]) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Sequence[float]) -> float:
    red, green, blue = (
        c / 255 / 12.92 if c / 255 <= 0.04045 else ((c / 255 + 0.055) / 1.055) ** 2.4
        for c in colour
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
