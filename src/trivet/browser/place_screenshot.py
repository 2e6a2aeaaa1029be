"""Takes a screenshot of a finding's place in its page, with that place outlined."""

import io
import re
from importlib.resources import files
from itertools import cycle
from typing import NamedTuple
from urllib.parse import urlsplit

from playwright.sync_api import Error, Frame, Page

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


def locator_in(frame: Frame, locator: str) -> str:
    if not frame.parent_frame or frame not in frame.page.frames:
        return locator
    return f"frame {frame.page.frames.index(frame)} {locator}"


def screenshot_of_place(page: Page, locator: str) -> Place | None:
    """Return None if the page does not show the place, as with a script or a `fetch`."""
    from PIL import Image, ImageDraw  # slow to load, and most scans take no screenshot

    script = files(__package__).joinpath("find_place.js").read_text(encoding="utf-8")
    frame = page.main_frame
    in_frame = re.fullmatch(r"frame (\d+) (.*)", locator)
    try:
        if in_frame:
            frame, locator = page.frames[int(in_frame[1])], in_frame[2]
        root = frame.locator(":root")
        found = root.evaluate(script, locator, timeout=_TIMEOUT_MS)
        if not found:
            return None
        png = page.screenshot(timeout=_TIMEOUT_MS, scale="css", animations="disabled")
        # The script measures in its frame, and Playwright in the window.
        in_window = root.bounding_box(timeout=_TIMEOUT_MS) or found["root"]
    except (Error, IndexError):
        return None
    shift = [in_window["x"] - found["root"]["x"], in_window["y"] - found["root"]["y"]]
    image, outlined = Image.open(io.BytesIO(png)).convert("RGB"), io.BytesIO()
    left, top, right, bottom = (round(sum(pair)) for pair in zip(found["box"], cycle(shift)))
    left, right = _widened(left, right, _GAP, image.width - 1)
    top, bottom = _widened(top, bottom, _GAP, image.height - 1)
    ImageDraw.Draw(image).rectangle((left, top, right, bottom), outline=_OUTLINE, width=4)
    left, right = _widened(left, right, max(_MARGIN, (_WIDTH - right + left) // 2), image.width)
    top, bottom = _widened(top, bottom, max(_MARGIN, (_HEIGHT - bottom + top) // 2), image.height)
    image.crop((left, top, right, bottom)).save(outlined, "PNG")
    return Place(found["name"], outlined.getvalue())


def _widened(start: int, end: int, margin: int, limit: int) -> tuple[int, int]:
    return min(max(0, start - margin), limit), min(end + margin, limit)
