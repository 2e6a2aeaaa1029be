"""A folder of static files: the file that each URL path names, and its Content-Type."""

import codecs
import mimetypes
import re
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel

# The server always responds here, because a folder may have no index page to wait for.
ALIVE_PATH = "/.well-known/trivet-alive"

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


class StaticSite(BaseModel, frozen=True):
    root: Path
    prefix: str = "/"
    """The decoded URL path of the site, with a slash at each end."""
    fallback: str | None = None
    overlay: Path | None = None
    """A folder whose files are served in place of the root's."""
    headers: dict[str, str] = {}
    """Headers to add to every response."""
    is_private: bool = False
    """Whether to refuse a request that names any host but a loopback one."""

    def locate(self, url_path: str) -> Path | None:
        """Return the file for a percent-encoded path, or a folder if it needs a trailing slash."""
        path = unquote(url_path)
        if not f"{path}/".startswith(self.prefix):
            return None
        relative = path[len(self.prefix) :]
        if path.endswith("/"):
            return self.file(f"{relative}index.html")
        if found := self.file(relative):
            return found
        # As on the usual hosts, /about is about/index.html or about.html.
        if index := self.file(f"{relative}/index.html"):
            return index.parent
        return self.file(f"{relative}.html")

    def file(self, relative: str) -> Path | None:
        """Return a file of the site. Neither `..` nor a symbolic link can leave its folder."""
        for folder in filter(None, (self.overlay, self.root)):
            try:
                found = (folder / relative.lstrip("/")).resolve()
                if found.is_relative_to(folder.resolve()) and found.is_file():
                    return found
            except (OSError, ValueError, RuntimeError):  # too long, a NUL, a loop of links
                return None
        return None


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
