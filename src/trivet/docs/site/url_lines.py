"""Finds the source line that made a page link to a URL or load it.

Each URL that the source spells is resolved and then compared, so a similar name never matches.
"""

import re
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from trivet.docs.site.link_targets import Target
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import SourceFinder, SourceLine
from trivet.docs.site.source_text import Use, WrittenUrl
from trivet.support.files import relative_path

_PAGE_ENDING = re.compile(r"(/index|/README)?(\.html?|\.mdx?|\.rst)?/?$")
_Key = tuple[Use, str, str]
"""How a URL is used, its decoded host and path, and its decoded fragment."""


class UrlFinder:
    def __init__(
        self,
        served: ServedSite,
        sources: SourceFinder,
        site: list[SitePage],
        docs_dir: Path | None,
    ) -> None:
        self._served = served
        self._sources = sources
        self._docs_dir = docs_dir
        own_files = ((page.written.files[0], page) for page in site if page.written.files)
        self._pages = {file.resolve(): page for file, page in own_files}
        self._lines_of = cache(self._read_lines_of)

    def link(self, page: SitePage, target: Target) -> SourceLine:
        return self._find(page, ("link", target.path, unquote(target.fragment)))

    def load(self, page: SitePage, url: str) -> SourceLine:
        """Locate a request in the page's source, the site's configuration or its style sheets."""
        address = self._address(url)
        place = self._find(page, ("load", address, "")) or self._in_config(address)
        return place or self._in_style_sheets.get(address, SourceLine())

    def setting(self, target: Target) -> SourceLine:
        """Locate a link in the site's configuration, such as an entry of `nav`."""
        if target.fragment:
            return self._in_config(f"{target.path}#{target.fragment}")
        return self._in_config(target.path)

    def page_of(self, file: Path) -> SitePage | None:
        return self._pages.get(file.resolve())

    def resolve(self, page: SitePage, url: str) -> str:
        """Return the URL of a Markdown link, which may name a source file instead of a page."""
        path, mark, fragment = url.partition("#")
        base = page.url(self._served.url)
        file = page.written.files[0].parent / unquote(path.partition("?")[0])
        with suppress(OSError, ValueError):  # too long, or not a URL
            if path and not path.startswith("/") and file.is_file():
                named = self.page_of(file)
                if named:
                    return named.url(self._served.url) + mark + fragment
                if page.path.endswith("/") and not _is_index(page.written.files[0]):
                    base = urljoin(base, "..")
            return urljoin(base, url)
        return ""

    def if_it_existed(self, page: SitePage, url: str) -> str:
        """Return the URL that Zensical gives a link to a missing file. MkDocs leaves it alone."""
        path, mark, fragment = url.partition("#")
        if not (self._docs_dir and path) or path.startswith("/") or "//" in path:
            return ""
        folder = relative_path(page.written.files[0].parent, self._docs_dir)
        ending = "/" if page.path.endswith("/") else ".html"
        path = re.sub(r"\.md$", ending, re.sub(r"(^|/)(index|README)\.md$", r"\1index.html", path))
        return urljoin(f"{self._served.url}{quote(folder)}/", path) + mark + fragment

    def _find(self, page: SitePage, key: _Key) -> SourceLine:
        exact, loose = self._lines_of(page)
        found = exact.get(key) or loose.get(_loosely(key))
        if found:
            return self._sources.place(*found)
        return SourceLine()

    def _read_lines_of(
        self, page: SitePage
    ) -> tuple[dict[_Key, tuple[Path, int]], dict[_Key, tuple[Path, int]]]:
        exact: dict[_Key, tuple[Path, int]] = {}
        loose: dict[_Key, tuple[Path, int]] = {}
        for file in dict.fromkeys(page.written.files):
            for written in self._sources.urls(file):
                with suppress(ValueError):  # not a URL
                    url = written.url
                    base = page.url(self._served.url)
                    resolved = urljoin(base, url) if written.is_raw else self.resolve(page, url)
                    exact.setdefault(self._key(written, resolved), (file, written.line))
                    for rewritten in self._rewritten(page, written):
                        key = _loosely(self._key(written, rewritten))
                        loose.setdefault(key, (file, written.line))
        return exact, loose

    def _rewritten(self, page: SitePage, written: WrittenUrl) -> list[str]:
        """Return what a generator other than MkDocs may have made of a URL."""
        url, base = written.url, page.url(self._served.url)
        if urlsplit(url).netloc:
            return []
        if self._sources.config:
            moved = self.if_it_existed(page, url)
            return [moved] if moved and not written.is_raw else []
        if url.startswith("/"):
            return [self._served.url + url[1:], urljoin(base, url)]
        return [urljoin(base, url), urljoin(base.rstrip("/"), url)]

    def _key(self, written: WrittenUrl, url: str) -> _Key:
        fragment = ""
        if written.use == "link":
            fragment = unquote(url.partition("#")[2])
        return written.use, self._address(url), fragment

    def _address(self, url: str) -> str:
        """Return the decoded path of a URL, after its host unless that is the site's own."""
        parts = urlsplit(self._served.local(url) or url)
        path = unquote(parts.path) or "/"
        if parts.netloc == urlsplit(self._served.url).netloc:
            return path
        return parts.netloc.lower() + path

    def _in_config(self, address: str) -> SourceLine:
        """The configuration names the site's own files by their path below its root."""
        spellings = [address, address.removeprefix(self._served.site.prefix)]
        if address.startswith("/"):
            spellings.append(urlsplit(self._served.published).netloc + address)
        paths = [one for one in spellings if "." in one or "/" in one]
        return self._sources.nav_entry(paths) or self._sources.setting(paths)

    @cached_property
    def _in_style_sheets(self) -> dict[str, SourceLine]:
        """The line of each `url()` in the style sheets that the build copied from the sources."""
        if not self._docs_dir:
            return {}
        found: dict[str, SourceLine] = {}
        root = self._served.site.root
        for built in sorted(root.rglob("*.css")):
            name = built.relative_to(root).as_posix()
            for written in self._sources.urls(self._docs_dir / name):
                with suppress(ValueError):  # not a URL
                    address = self._address(urljoin(self._served.url + quote(name), written.url))
                    place = self._sources.place(self._docs_dir / name, written.line)
                    found.setdefault(address, place)
        return found


def _loosely(key: _Key) -> _Key:
    return key[0], _PAGE_ENDING.sub("", key[1], count=1), key[2]


def _is_index(file: Path) -> bool:
    return file.stem.lower() in ("index", "readme")
