"""Serves Mermaid from the user's cache when a docs page requests it from a CDN."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import BrowserContext, Route

from trivet.dependencies.npm_cache import NoSuchFile
from trivet.dependencies.package_file import PackageFile
from trivet.docs.result import StandIn
from trivet.docs.site.server import ServedSite
from trivet.errors import SetupError
from trivet.origins import Origin
from trivet.renderers.mermaid.cdn_urls import mermaid_file_at
from trivet.renderers.mermaid.library import MermaidLibrary

_FOLDER = ".trivet"
_HEADERS = {"Access-Control-Allow-Origin": "*", "Content-Type": "text/javascript"}


class MermaidStandIn:
    def __init__(self, library: MermaidLibrary, served: ServedSite) -> None:
        self._library, self._served = library, served
        self._lock = threading.Lock()
        self._urls: dict[PackageFile, str] = {}
        self._used: dict[str, str] = {}

    @property
    def used(self) -> tuple[StandIn, ...]:
        pairs = sorted(self._used.items())
        return tuple(StandIn(requested=spec, version=version) for spec, version in pairs)

    def wanted_at(self, url: str) -> PackageFile | None:
        """Return the Mermaid file that `url` requests, unless the site serves that URL itself."""
        is_own = Origin.of(url) == Origin.of(self._served.url) or self._served.local(url)
        return None if is_own else mermaid_file_at(url)

    def url_of(self, wanted: PackageFile) -> str:
        """Copy the file to the site's server, so that the browser caches it. Return its URL."""
        assert self._served.site.overlay
        with self._lock:
            if wanted not in self._urls:
                name = f"{_FOLDER}/{len(self._urls)}{Path(wanted.file).suffix}"
                with suppress(NoSuchFile):  # the URL then gives a 404, as the CDN would
                    (self._served.site.overlay / _FOLDER).mkdir(exist_ok=True)
                    shutil.copyfile(self._file(wanted), self._served.site.overlay / name)
                self._urls[wanted] = self._served.url + name
            return self._urls[wanted]

    def add_route(self, context: BrowserContext) -> None:
        """Route requests for Mermaid and for the site's published URLs, in a user's own test."""

        def is_replaced(url: str) -> bool:
            return self._served.local(url) not in (None, url) or bool(self.wanted_at(url))

        def respond(route: Route) -> None:
            url = route.request.url
            if not (wanted := self.wanted_at(url)):
                return route.fulfill(response=route.fetch(url=self._served.local(url)))
            with suppress(SetupError, NoSuchFile):  # the scan's tests say why there is no copy
                return route.fulfill(path=self._file(wanted), headers=_HEADERS)
            return route.fallback()

        context.route(is_replaced, respond)

    def _file(self, wanted: PackageFile) -> Path:
        copy = self._library.get(wanted)
        self._used.setdefault(wanted.spec, copy.version)
        return copy.file
