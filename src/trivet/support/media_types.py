"""The Content-Type of a file that Trivet serves."""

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
    rb"""(<meta\s[^<>]*charset\s*=|\A<\?xml[^>]*encoding\s*=|\A@charset)[\s"']*(?!utf-?8)\w""",
    re.IGNORECASE,
)
_HEAD_BYTES = 64 * 1024


def media_type(file: Path) -> str:
    """Return the file's Content-Type. Text is UTF-8, unless it declares another encoding."""
    kind = _TYPES.get(file.suffix.lower(), "application/octet-stream")
    if not kind.startswith("text/"):
        return kind
    if kind in ("text/html", "text/css"):
        with file.open("rb") as stream:
            if _DECLARES_OTHER_ENCODING.search(stream.read(_HEAD_BYTES)):
                return kind  # a charset in the header would overrule the file's own
    return f"{kind}; charset=utf-8"
