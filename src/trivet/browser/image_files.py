"""Judges an image by its bytes, as the browser reports a bad one only for an `img` in the page."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import Response

# The browser picks a decoder by these: PNG, JPEG, GIF, WebP, BMP, ICO and CUR, AVIF, JPEG XL.
_SIGNATURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM|\0\0[\1\2]\0|....ftyp|\xff\n|....JXL ",
    re.DOTALL,
)
_SUFFIXES = (".avif", ".jpeg", ".jpg", ".png", ".svg", ".webp")
_LARGEST_BYTES = 500_000
"""A larger file is slow to read from the browser, and what stands in an image's place is short."""
_SOUND: set[tuple[str, ...]] = set()
"""So that a healthy image is read once in a process, and not once in each test."""


def is_worth_reading(response: Response) -> bool:
    """A page may use an image as a beacon, to which a server replies with anything."""
    if response.status != 200 or _identity(response) in _SOUND:
        return False
    length, sent = response.headers.get("content-length", ""), media_type(response)
    if length.isdecimal() and int(length) > _LARGEST_BYTES:
        return False
    if urlsplit(response.url).path.lower().endswith(_SUFFIXES):
        return True
    return sent.startswith("image/") and length != "0"


def is_undecodable(response: Response) -> bool:
    body = response.body()
    if not body:  # the browser may have dropped it
        return response.headers.get("content-length") == "0"
    has_namespace = b"http://www.w3.org/2000/svg" in body.replace(b"\0", b"")  # also in UTF-16
    if (has_namespace and media_type(response) == "image/svg+xml") or _SIGNATURE.match(body):
        _SOUND.add(_identity(response))
        return False
    return True


def media_type(response: Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


def _identity(response: Response) -> tuple[str, ...]:
    headers = response.headers
    version = (headers.get(name, "") for name in ("content-type", "content-length", "etag"))
    return (response.url, *version)
