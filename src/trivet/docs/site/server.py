"""Serves a built site on loopback, so that it behaves as it will once it is published."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from trivet.config.docs import DocsSuite
from trivet.docs.site.build import Build
from trivet.docs.site.pages import LOCATION, list_pages, published_at, sitemap_of
from trivet.errors import CheckFailed, SetupError
from trivet.hosting import LOOPBACK
from trivet.hosting.deployment import Deployment, host_folder
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite
from trivet.run.run import Run
from trivet.support.origins import decoded_path

SEARCH_INDEXES = {"search/search_index.json": "docs", "search.json": "items"}
# Read the Docs, Cloudflare, Vercel, Netlify and Firebase serve these beside every site.
_OF_THE_HOST = re.compile(
    r"/(_/(api|addons|static|downloads)|cdn-cgi|_vercel|\.netlify|__/firebase)/"
)
_LAST_MODIFIED = re.compile(r"<lastmod>[^<]*</lastmod>")


@dataclass(frozen=True)
class ServedSite:
    url: str
    """The local URL of the site's root, with a trailing slash."""
    published: str
    site: StaticSite

    def local(self, url: str) -> str | None:
        """Return the local form of a URL inside the site, whatever its scheme, or else None."""
        if url.startswith(self.url):
            return url
        home = self.published_root
        rest = url.partition("://")[2]
        if home and f"{rest}/".startswith(home) and not self.is_left_to_host(urlsplit(url).path):
            return self.url + rest[len(home) :]
        return None

    def is_left_to_host(self, path: str) -> bool:
        """Whether the path is one that no build has, because a hosting service supplies it."""
        found = _OF_THE_HOST.match(path)
        return bool(found and not (self.site.root / found[1]).exists())

    def why_refused(self, path: str) -> str:
        """Explain a decoded path that gets 404 although the build has a file by that name."""
        name = path.removeprefix(self.site.prefix).lstrip("/")
        root = self.site.root.resolve()
        with suppress(OSError, ValueError, RuntimeError):  # too long, a NUL, a loop of links
            real = (root / name).resolve()
            if ".." not in name.split("/") and real.exists() and not real.is_relative_to(root):
                return (
                    f"{name} is reached by a symbolic link that leaves the site, so it is not "
                    "served. Copy it into the site."
                )
        return ""

    @property
    def published_root(self) -> str:
        """The published host and path, as a browser writes them. Empty if the host is unknown."""
        parts = urlsplit(self.published)
        if not parts.netloc:
            return ""
        return parts.netloc.lower() + quote(unquote(parts.path), safe="/@+,=:")


@contextmanager
def serve_for_scan(folder: Path, published: str, overlay: Path) -> Iterator[ServedSite]:
    site = static_site(folder, published, overlay)
    _trim_search_index(site)
    with serve(site, max_age=86_400) as origin:
        move_sitemap(site, origin)
        yield ServedSite(origin + quote(site.prefix, safe="/@+,=:"), published, site)


def host_site(suite: DocsSuite, build: Build, run: Run) -> tuple[Deployment, str]:
    """Start the server for a suite's tests, and return it with the site's published URL."""
    if not build.is_built:
        raise SetupError(str(CheckFailed(build.failures)))
    published = published_at(build, list_pages(build))
    site = static_site(build.folder, published, run.file(f"{suite.name}-overlay"))
    move_sitemap(site, f"http://{LOOPBACK}:{build.port}")
    return host_folder(run, f"{suite.name}'s server", site, build.port), published


def static_site(folder: Path, published: str, overlay: Path) -> StaticSite:
    overlay.mkdir(exist_ok=True)
    prefix = decoded_path(published)
    # This server also responds to cross-origin requests for the published URL and for Mermaid.
    headers = {"Access-Control-Allow-Origin": "*"}
    return StaticSite(root=folder, prefix=prefix, overlay=overlay, headers=headers)


def move_sitemap(site: StaticSite, origin: str) -> None:
    """Point the sitemap at `origin`, since instant navigation handles only URLs listed there."""
    assert site.overlay

    def moved(url: str) -> str:
        parts = urlsplit(html.unescape(url).strip())
        if parts.netloc:
            return html.escape(origin + parts.path)
        return url

    text = sitemap_of(site.root)
    if text:
        text = LOCATION.sub(lambda match: moved(match[0]), text)
        # The dates change with every build, and the cache would take that for a change.
        (site.overlay / "sitemap.xml").write_text(_LAST_MODIFIED.sub("", text), encoding="utf-8")


def _trim_search_index(site: StaticSite) -> None:
    """Serve a one-entry search index. Every page loads it, which would make a scan quadratic."""
    assert site.overlay
    for name, key in SEARCH_INDEXES.items():
        # A missing or malformed index is left alone, so that the scan sees the real error.
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            index = json.loads((site.root / name).read_bytes())
            # Fixed words, so that editing the first page does not change what the others load.
            words = {"title": "A page", "text": "Its text."}
            entries = [{k: words.get(k, v) for k, v in one.items()} for one in index[key][:1]]
            trimmed = {**index, key: entries}
            (site.overlay / name).parent.mkdir(exist_ok=True)
            (site.overlay / name).write_text(json.dumps(trimmed), encoding="utf-8")
