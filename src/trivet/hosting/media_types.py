"""The Content-Type with which the static server sends a file."""

import codecs
import mimetypes
import re
from pathlib import Path

# A new MimeTypes has Python's own list, not the machine's. That list differs between versions of
# Python, so the types that it has lacked or changed are named here.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".apng": "image/apng",
    ".atom": "application/atom+xml",
    ".avif": "image/avif",
    ".cjs": "text/javascript",
    ".flac": "audio/flac",
    ".gz": "application/gzip",
    ".ics": "text/calendar",
    ".js": "text/javascript",
    ".jsonld": "application/ld+json",
    ".m4a": "audio/mp4",
    ".m4v": "video/mp4",
    ".map": "application/json",
    ".md": "text/markdown",
    ".mjs": "text/javascript",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".ogv": "video/ogg",
    ".otf": "font/otf",
    ".rss": "application/rss+xml",
    ".shtml": "text/html",
    ".ttf": "font/ttf",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".xht": "application/xhtml+xml",
    ".xhtml": "application/xhtml+xml",
    ".xml": "application/xml",
    ".xslt": "application/xslt+xml",
}
_DECLARES_OTHER_ENCODING = re.compile(
    rb"""(<meta\s[^<>]*charset\s*=|\A@charset)[\s"']*(?!utf-?8)\w""", re.IGNORECASE
)
_HEAD_BYTES = 64 * 1024


def media_type(file: Path) -> str:
    """A charset in the header overrules the file's own, so only UTF-8 text is labelled."""
    found = _TYPES.get(file.suffix.lower(), "application/octet-stream")
    return (
        f"{found}; charset=utf-8" if found.startswith("text/") and _is_utf8(file, found) else found
    )


def _is_utf8(file: Path, kind: str) -> bool:
    with file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return not (kind in ("text/html", "text/css") and _DECLARES_OTHER_ENCODING.search(head))
