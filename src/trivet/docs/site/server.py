"""Serving a build on loopback so that it behaves as it will where it is published."""

import html
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from trivet.docs.site.pages import LOCATION, sitemap_of
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

_SEARCH_INDEXES = {"search/search_index.json": "docs", "search.json": "items"}


@dataclass(frozen=True)
class ServedSite:
    url: str
    """Of the site's root, with its last slash."""
    published: str
    site: StaticSite

    def local(self, url: str) -> str | None:
        """The served address of a URL that is under the site's own, whatever its scheme."""
        if url.startswith(self.url):
            return url
        home, rest = self.published_root, url.partition("://")[2]
        return self.url + rest[len(home) :] if home and f"{rest}/".startswith(home) else None

    @property
    def published_root(self) -> str:
        """Host and path, as a browser spells them; empty where the host is not known."""
        parts = urlsplit(self.published)
        return parts.netloc and parts.netloc.lower() + quote(unquote(parts.path), safe="/@+,=:")


def static_site(folder: Path, published: str, overlay: Path) -> StaticSite:
    overlay.mkdir(exist_ok=True)
    return StaticSite(
        root=folder,
        prefix=unquote(urlsplit(published).path),
        overlay=overlay,
        # A request for the published address is answered from here, as is one for Mermaid.
        headers={"Access-Control-Allow-Origin": "*"},
    )


def move_sitemap(site: StaticSite, origin: str) -> None:
    """Instant navigation takes only the links that the sitemap lists, port and all."""
    assert site.overlay

    def moved(url: str) -> str:
        parts = urlsplit(html.unescape(url).strip())
        return html.escape(origin + parts.path) if parts.netloc else url

    if text := sitemap_of(site.root):
        text = LOCATION.sub(lambda match: moved(match[0]), text)
        (site.overlay / "sitemap.xml").write_text(text, encoding="utf-8")


def _trim_search_index(site: StaticSite) -> None:
    """Every page indexes the whole site's text as it loads, which would make a scan quadratic."""
    assert site.overlay
    for name, key in _SEARCH_INDEXES.items():
        # One that is absent or malformed is served as it is, and pages meet the real fault.
        with suppress(OSError, ValueError, TypeError, KeyError):
            index = json.loads((site.root / name).read_bytes())
            trimmed = {**index, key: index[key][:1]}
            (site.overlay / name).parent.mkdir(exist_ok=True)
            (site.overlay / name).write_text(json.dumps(trimmed), encoding="utf-8")


@contextmanager
def serve_for_scan(folder: Path, published: str, overlay: Path) -> Iterator[ServedSite]:
    site = static_site(folder, published, overlay)
    _trim_search_index(site)
    with serve(site, max_age=86_400) as origin:
        move_sitemap(site, origin)
        yield ServedSite(origin + quote(site.prefix, safe="/@+,=:"), published, site)
