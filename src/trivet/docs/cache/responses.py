"""Tells, without a browser, whether a request would get the same response as in an earlier run."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from trivet.browser.guard.policy import OriginPolicy
from trivet.dependencies.npm_cache import NoSuchFile
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.site.server import ServedSite
from trivet.errors import SetupError
from trivet.hosting import LOOPBACK
from trivet.support.origins import Origin

# In a URL, in a URL that is a parameter of another, and in a stored `Origin`.
_BEFORE_PORT = rf'{re.escape(LOOPBACK)}(?::|%(?:25)*3[Aa]|","port":)'

Fingerprints = dict[str, str]
"""By the path of a file of the site or the URL of a stand-in, a value that changes when it does."""
_EXISTENCE_OF = "existence of "
_THEME_BUNDLE = re.compile(r".*/assets/javascripts/bundle\.[\w.-]*js")
# MkDocs' own themes end the home page with the time of the build.
_CLOSING_COMMENTS = re.compile(rb"(?:\s*<!--[^<>]*-->)*\s*")
_LINK_TO_A_PAGE = re.compile(rb"<a\b[^<>]*\bhref=[\"']?(?![\"'#]|http).{0,2000}?</a>", re.DOTALL)
_LARGEST_TEXT = 50_000_000


class Ports:
    def __init__(self, **ports: int) -> None:
        # JSON never holds a raw NUL, so no page's own text can be mistaken for a mark.
        self._marks = {b"%d" % port: b"\0%s\0" % name.encode() for name, port in ports.items()}
        numbers = "|".join(map(str, ports.values()))
        self._pattern = re.compile(rf"({_BEFORE_PORT})({numbers})(?!\d)".encode())

    def removed(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda found: found[1] + self._marks[found[2]], data)

    def restored(self, data: bytes) -> bytes:
        for port, mark in self._marks.items():
            data = data.replace(mark, port)
        return data


class _Response(NamedTuple):
    fingerprint: str
    names_sitemap: bool = False


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Responses:
    def __init__(
        self, served: ServedSite, stand_ins: SiteStandIns, policy: OriginPolicy, ports: Ports
    ) -> None:
        self._served, self._stand_ins, self._policy, self._ports = served, stand_ins, policy, ports
        self._own = Origin.of(served.url)
        self._sitemap = urlsplit(served.url).path + "sitemap.xml"
        self._name_of = cache(self._find_name)
        self._local = cache(self._read_local)
        self._content = cache(self._read_content)
        self._external = cache(self._read_external)

    def fingerprints(self, urls: Iterable[str], *, follows_links: bool) -> Fingerprints | None:
        """Describe the responses to `urls`. Return None if another server gave any of them."""
        names = set(filter(None, map(self._name_of, urls)))
        if self._sitemap in names and not follows_links and self._only_theme_reads_sitemap(names):
            names = names - {self._sitemap} | {_EXISTENCE_OF + self._sitemap}
        # Stand-ins come last, so that none is downloaded or reported for a page that has changed.
        in_order = sorted(names, key=lambda name: (name.startswith("http"), name))
        found = {name: self._fingerprint(name) for name in in_order}
        return found if all(found.values()) else None

    def first_changed(self, stored: Fingerprints) -> str | None:
        return next((name for name, was in stored.items() if self._fingerprint(name) != was), None)

    def _find_name(self, url: str) -> str | None:
        """Return None for a request whose fate the settings alone decide."""
        local = self._served.local(url) or url
        origin = Origin.of(local)
        if not origin:
            return None
        if origin == self._own:
            return urlsplit(local).path
        if self._policy.allows(origin) or self._stand_ins.wanted_at(url):
            return url
        return None

    def _only_theme_reads_sitemap(self, names: set[str]) -> bool:
        """Material and Zensical use the sitemap's entries only once a link is clicked."""
        files = (name for name in names - {self._sitemap} if name.startswith("/"))
        readers = [name for name in files if self._local(name).names_sitemap]
        return bool(readers) and all(map(_THEME_BUNDLE.fullmatch, readers))

    def _fingerprint(self, name: str) -> str:
        if name == _EXISTENCE_OF + self._sitemap:
            return "present" if self._served.site.locate(self._sitemap) else "absent"
        if name.startswith("/"):
            return self._local(name).fingerprint
        return self._external(name)

    def _read_local(self, path: str) -> _Response:
        site = self._served.site
        found = site.locate(path)
        if found:
            return _Response("301") if found.is_dir() else self._content(found)
        # A frame shows the 404 page, and runs its scripts.
        page = site.file("404.html")
        return _Response(f"404 {self._content(page).fingerprint if page else ''}")

    def _read_external(self, url: str) -> str:
        """Return an empty string if the request goes to a real server."""
        origin, wanted = Origin.of(url), self._stand_ins.wanted_at(url)
        if not (origin and wanted):
            return ""
        try:
            copy = self._stand_ins.get(wanted)
        except (NoSuchFile, SetupError) as error:
            if self._policy.allows(origin):
                return ""
            return digest(ascii(error).encode())
        return f"{copy.version} {self._content(copy.file).fingerprint}"

    def _read_content(self, file: Path) -> _Response:
        try:
            if file.stat().st_size > _LARGEST_TEXT:
                with file.open("rb") as stream:
                    return _Response(hashlib.file_digest(stream, "sha256").hexdigest())
            data = file.read_bytes()
        except OSError:
            return _Response("")
        if file.suffix == ".html":
            page, end, rest = data.rpartition(b"</html>")
            if end and _CLOSING_COMMENTS.fullmatch(rest):
                data = page + end
        # The suffix decides the media type.
        return _Response(digest(self._ports.removed(data)) + file.suffix, b"sitemap.xml" in data)


def navigation_of(page: Path) -> str:
    """Digest a page's links within its site. If those change on most pages, a menu has changed."""
    try:
        return digest(b"".join(_LINK_TO_A_PAGE.findall(page.read_bytes())))
    except OSError:  # it has just been deleted
        return ""


def file_states(root: Path, without: Path) -> set[tuple[str, int, int, int]]:
    """List the files below `root` in a form that changes whenever one is written."""
    states = set()
    skipped = str(without.resolve())
    for folder, children, names in os.walk(root.resolve()):
        children[:] = [name for name in children if name not in (".git", "node_modules")]
        if folder == skipped:
            continue
        for name in names:
            file = f"{folder}{os.sep}{name}"
            try:
                about = os.lstat(file)
            except OSError:  # it has just been deleted
                continue
            states.add((file, about.st_size, about.st_mtime_ns, about.st_ino))
    return states
