"""Lists the pages of a built site, and works out the URL where the site is published."""

import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from trivet.docs.site.build import Build
from trivet.docs.site.source_lines import PageSource
from trivet.errors import ConfigError

PAGE_LIMIT = 50_000
_HEAD_BYTES = 16_000
# A page that refreshes after ten seconds or more is meant to be read, so it is not a redirect.
_REFRESH = re.compile(
    r"<meta\b(?=[^>]*http-equiv=[\"']?refresh)(?![^>]*content=[\"']?\s*[1-9]\d)"
    r"[^>]*?url=['\"]?([^\"'>]+)",
    re.I,
)
_INERT = re.compile(r"<noscript>.*?</noscript>|<!--.*?-->", re.I | re.DOTALL)
_CANONICAL = re.compile(r"<link\b(?=[^>]*rel=[\"']?canonical)[^>]*?href=[\"']?([^\"' >]+)", re.I)
_ROOTED_ASSET = re.compile(r"(?:src|href)=[\"']?(/[^/\"' >][^\"' >?#]*\.(?:m?js|css))\b")
_DOCUMENT = re.compile(r"<!doctype|<html|<body", re.I)
LOCATION = re.compile(r"(?<=<loc>)[^<]+")


@dataclass(frozen=True)
class SitePage:
    path: str
    """The decoded URL path below the site's root, such as `/orders/` or `/orders.html`."""
    file: Path
    written: PageSource = field(default_factory=PageSource)
    redirect: str | None = None
    """The target URL, if the page is only a redirect."""
    declared_diagrams: int = 0

    def url(self, site: str) -> str:
        return site + quote(self.path[1:])


def list_pages(build: Build) -> list[SitePage]:
    files = list(islice(_html_files(build.folder), PAGE_LIMIT + 1))
    if len(files) > PAGE_LIMIT:
        raise ConfigError(
            f"{build.config or build.folder} has more than {PAGE_LIMIT:,} pages, which is "
            "the limit. Check its parts one at a time."
        )
    pages = []
    for file in files:
        name = file.relative_to(build.folder).as_posix()
        head = _head(file)
        is_template = "{%" in head and not _DOCUMENT.match(head.lstrip())
        is_fragment = build.config and not _DOCUMENT.search(head) and "<script" not in head
        if name in build.written or not (file.name == "404.html" or is_template or is_fragment):
            refresh = _REFRESH.search(_INERT.sub("", head))
            redirect = html.unescape(refresh[1]).strip() if refresh else None
            written = build.written.get(name, PageSource())
            pages.append(SitePage(page_path(name), file, written, redirect))
    return sorted(pages, key=lambda page: page.path)


def page_path(name: str) -> str:
    return re.sub(r"/index\.html$", "/", f"/{name}")


def _html_files(root: Path) -> Iterator[Path]:
    for folder, children, names in os.walk(root):
        children[:] = [name for name in children if name not in (".git", "node_modules")]
        files = (Path(folder, name) for name in names if name.lower().endswith((".html", ".htm")))
        yield from filter(Path.is_file, files)


def _head(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_HEAD_BYTES)


def sitemap_of(folder: Path) -> str:
    file = folder / "sitemap.xml"
    if not file.is_file():
        return ""
    return file.read_text(encoding="utf-8", errors="replace")


def published_at(build: Build, pages: list[SitePage]) -> str:
    """Return the site's URL with a trailing slash, or only its path if the host is unknown."""
    if build.site_url:
        return build.site_url.rstrip("/") + "/"
    shown = [page for page in pages if not page.redirect]
    if build.config or not shown:
        return "/"
    locations = [html.unescape(url).strip() for url in LOCATION.findall(sitemap_of(build.folder))]
    prefix = _asset_prefix(build.folder, shown[0])
    # Try the longest paths first, because a short one such as `/` matches almost any URL.
    for page in sorted(shown, key=lambda page: -len(page.path))[:20]:
        for url in (*locations, *_CANONICAL.findall(_head(page.file))):
            root = _site_root(unquote(url), page.path)
            if root and urlsplit(root).hostname and prefix in (None, urlsplit(root).path):
                return root
    return prefix or "/"


def _site_root(url: str, path: str) -> str | None:
    endings = (path, f"{path}index.html", path.removesuffix(".html"), path.rstrip("/") or "/")
    return next((url.removesuffix(end) + "/" for end in endings if url.endswith(end)), None)


def is_movable(page: SitePage) -> bool:
    """Whether the page's scripts and styles would load under any sub-path."""
    return not _ROOTED_ASSET.search(_head(page.file))


def _asset_prefix(folder: Path, page: SitePage) -> str | None:
    """Infer the site's path prefix from a link such as `/prefix/js/app.js`, if the page has one."""
    for asset in _ROOTED_ASSET.findall(_head(page.file)):
        parts = unquote(asset).split("/")
        for depth in range(1, len(parts)):
            if folder.joinpath(*parts[depth:]).is_file():
                return "/".join(parts[:depth]) + "/"
    return None
