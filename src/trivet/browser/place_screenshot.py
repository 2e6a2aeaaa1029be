"""Takes a screenshot of the place in a page that asked for a URL, with that place outlined."""

import io
from importlib.resources import files
from typing import NamedTuple

from playwright.sync_api import Error, Page

PLACES_PER_PAGE = 5
"""Each screenshot takes time, and a page can have thousands of missing images."""
_TIMEOUT_MS = 3000
_OUTLINE, _GAP = "#e0218a", 6


class Place(NamedTuple):
    element: str
    png: bytes


def screenshot_of_place(page: Page, url: str) -> Place | None:
    """Return None if no element shows the URL, as with a script or a `fetch`."""
    from PIL import Image, ImageDraw  # slow to load, and most scans take no screenshot

    script = files(__package__).joinpath("find_place.js").read_text(encoding="utf-8")
    try:
        found = page.locator(":root").evaluate(script, url, timeout=_TIMEOUT_MS)
        if not found:
            return None
        png = page.screenshot(timeout=_TIMEOUT_MS, scale="css")
    except Error:
        return None
    image, outlined = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    left, top, right, bottom = found["box"]
    box = (left - _GAP, top - _GAP, right + _GAP, bottom + _GAP)
    ImageDraw.Draw(image).rectangle(box, outline=_OUTLINE, width=4)
    image.save(outlined, "PNG")
    return Place(found["name"], outlined.getvalue())
