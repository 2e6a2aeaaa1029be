"""Takes a screenshot of a finding's place in its page, with that place outlined."""

import io
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import urlsplit

from playwright.sync_api import Error, Page

_TIMEOUT_MS = 3000
_OUTLINE, _GAP = "#e0218a", 6
# This much of the page is kept around a small place, which a whole window would make unreadable.
_WIDTH, _HEIGHT, _MARGIN = 640, 360, 40


class Place(NamedTuple):
    element: str
    png: bytes


def locator_of_file(url: str) -> str:
    """Leave out the origin, whose port changes with each run."""
    parts = urlsplit(url)
    return f"file {parts.path}?{parts.query}"


def screenshot_of_place(page: Page, locator: str) -> Place | None:
    """Return None if the page does not show the place, as with a script or a `fetch`."""
    from PIL import Image, ImageDraw  # slow to load, and most scans take no screenshot

    script = files(__package__).joinpath("find_place.js").read_text(encoding="utf-8")
    try:
        found = page.locator(":root").evaluate(script, locator, timeout=_TIMEOUT_MS)
        if not found:
            return None
        png = page.screenshot(timeout=_TIMEOUT_MS, scale="css", animations="disabled")
    except Error:
        return None
    image, outlined = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    left, top, right, bottom = map(round, found["box"])
    left, right = _widened(left, right, _GAP, image.width - 1)
    top, bottom = _widened(top, bottom, _GAP, image.height - 1)
    ImageDraw.Draw(image).rectangle((left, top, right, bottom), outline=_OUTLINE, width=4)
    left, right = _widened(left, right, max(_MARGIN, (_WIDTH - right + left) // 2), image.width)
    top, bottom = _widened(top, bottom, max(_MARGIN, (_HEIGHT - bottom + top) // 2), image.height)
    image.crop((left, top, right, bottom)).save(outlined, "PNG")
    return Place(found["name"], outlined.getvalue())


def _widened(start: int, end: int, margin: int, limit: int) -> tuple[int, int]:
    return min(max(0, start - margin), limit), min(end + margin, limit)
