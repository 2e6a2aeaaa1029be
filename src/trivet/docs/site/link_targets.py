"""Follows a link through a built site as its host would, without a browser."""

import html
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from trivet.docs.site.pages import SitePage, is_movable
from trivet.docs.site.server import ServedSite

_MAX_REDIRECTS = 20
_NOT_ELEMENTS = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|template|noscript|textarea)\b.*?(?:</\1|\Z)", re.I | re.DOTALL
)
_ID = re.compile(r"""<[a-z][^<>]*?\sid=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I)

_LINK = re.compile(
    r"""<a\s(?:[^<>]*?\s)?href=(?:"([^"]*)"|'([^']*)'|([^\s>]+))[^<>]*>(.{0,2000}?)</a>""",
    re.I | re.DOTALL,
)


@dataclass(frozen=True)
class Target:
    """Where a link leads inside the site."""

    path: str
    """The decoded path that the link names, with the site's sub-path."""
    fragment: str
    """The part after `#`, as the URL spells it."""
    exists: bool
    page: SitePage | None = None
    """The page on which the reader ends up, if that is one of the site's."""
    is_loop: bool = False
    """Whether its redirects never end."""


class LinkTargets:
    def __init__(self, served: ServedSite, pages: Iterable[SitePage]) -> None:
        self.served = served
        self._pages = {page.file.resolve(): page for page in pages}
        self._file_at = cache(self._find_file)

    @property
    def pages(self) -> Iterable[SitePage]:
        return self._pages.values()

    def add_redirect(self, page: SitePage) -> None:
        """Record a page that turned out to be a redirect when its scripts ran."""
        self._pages[page.file.resolve()] = page

    def of(self, link: str) -> Target | None:
        """Follow a URL, or a path from the host's root. Return None if it is outside the site."""
        path = self._path_inside(link)
        if path is None:
            return None
        fragment = link.partition("#")[2]
        page = self._page_at(path)
        for _ in range(_MAX_REDIRECTS):
            if not (page and page.redirect):
                break
            onward = urljoin(page.url(self.served.url), page.redirect)
            # A redirect that names an anchor of its own replaces the link's.
            page = None
            if "#" not in onward:
                page = self._page_at(self._path_inside(onward))
        if page and page.redirect:
            return Target(unquote(path), fragment, exists=False, is_loop=True)
        return Target(unquote(path), fragment, bool(self._file_at(path)), page)

    def _path_inside(self, link: str) -> str | None:
        origin = self.served.url.removesuffix(urlsplit(self.served.url).path)
        url = origin + link if link.startswith("/") else self.served.local(link)
        if not url:
            return None
        path = re.split(r"[?#]", url.removeprefix(origin), maxsplit=1)[0]
        is_inside = path and f"{unquote(path)}/".startswith(self.served.site.prefix)
        return path if is_inside else None

    def _page_at(self, path: str | None) -> SitePage | None:
        file = path and self._file_at(path)
        if file:
            return self._pages.get(file)
        return None

    def _find_file(self, path: str) -> Path | None:
        found = self.served.site.locate(path)
        if found and found.is_dir():
            return found / "index.html"
        return found


def ids_in_file(page: SitePage) -> set[str]:
    """Return the ids in a page's HTML. Its scripts may add more."""
    markup = _NOT_ELEMENTS.sub("", page.file.read_text(encoding="utf-8", errors="replace"))
    return {html.unescape("".join(spellings)) for spellings in _ID.findall(markup)}


def paths_above_root(page: SitePage) -> set[str]:
    """Return where those links lead that climb above the site's root. A browser stops at it."""
    if not is_movable(page):
        return set()
    above, inside = set(), set()
    for *spellings, _ in _LINK.findall(page.file.read_text(encoding="utf-8", errors="replace")):
        href = unquote(re.split(r"[?#]", html.unescape("".join(spellings)))[0])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path[1:]), href))
        if path.startswith("../"):
            above.add(posixpath.normpath(f"/{path}"))
        else:
            inside.add(posixpath.join("/", path))
    return above - inside


def text_of_link(targets: LinkTargets, page: SitePage, target: Target) -> str:
    """Return the text of the page's link to the target. It is empty if a script adds the link."""
    links = _links_in(page.file, page.url(targets.served.url))
    return links.get((target.path, target.fragment), "")


@lru_cache(maxsize=64)
def _links_in(file: Path, base: str) -> dict[tuple[str, str], str]:
    texts: dict[tuple[str, str], str] = {}
    for *spellings, inside in _LINK.findall(file.read_text(encoding="utf-8", errors="replace")):
        with suppress(ValueError):  # not a URL
            url = urlsplit(urljoin(base, html.unescape("".join(spellings))))
            words = html.unescape(re.sub(r"<[^<>]*>", "", inside)).split()
            if words:
                texts.setdefault((unquote(url.path), url.fragment), " ".join(words))
    return texts
