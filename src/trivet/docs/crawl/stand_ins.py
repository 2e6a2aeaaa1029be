"""The stand-ins of a docs site: the URLs in `stand_in`, and the libraries of every renderer."""

import shutil
import threading

from playwright.sync_api import BrowserContext, Route

from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.browser.stand_ins import StandIns
from trivet.config.docs import DocsSuite
from trivet.dependencies.cdn_urls import PackageFile
from trivet.dependencies.npm_cache import CachedFile
from trivet.docs.site.server import ServedSite
from trivet.renderers.mermaid.library import DIAGRAMS, MermaidLibrary
from trivet.renderers.registry import RENDERERS
from trivet.report.model import StandIn
from trivet.support.origins import Origin

_FOLDER = ".trivet"
LISTED = "stand_in"
"""What a file is for, in place of a renderer's name, if only the suite's settings ask for it."""


class SiteStandIns(StandIns):
    def __init__(self, suite: DocsSuite, served: ServedSite) -> None:
        supplied = suite.root / suite.mermaid if suite.mermaid else None
        super().__init__(
            suite.stand_in, MermaidLibrary(suite.offline, supplied, project=suite.root)
        )
        self._served = served
        self._policy = OriginPolicy.of(served.url, suite.allow, suite.block)
        self._required = {DIAGRAMS.name, LISTED, *suite.checks}
        self.has_served_unrequested = False
        self._lock = threading.Lock()
        self._urls: dict[CachedFile, str] = {}

    def versions(self, *, of_mermaid: bool) -> tuple[StandIn, ...]:
        return tuple(
            StandIn(requested=spec, version=version)
            for spec, version in sorted(self.used.items())
            if spec.startswith(("mermaid@", "@mermaid-js/")) == of_mermaid
        )

    def url_globs(self) -> list[str]:
        """Return patterns that match at least every URL that has a stand-in."""
        words = {word for renderer in RENDERERS for word in renderer.url_words}
        words |= {origin.host for one in self.listed if (origin := Origin.of(one.url))}
        return [f"http*{word}*" for word in sorted(words)]

    def lookup(self, url: str) -> tuple[str, PackageFile] | None:
        """Return the file that stands in for `url`, after the name of what it is for."""
        origin = Origin.of(url)
        if not origin or origin == Origin.of(self._served.url) or self._served.local(url):
            return None
        if wanted := DIAGRAMS.file_at(url):
            return DIAGRAMS.name, wanted
        if wanted := self.listed_at(url):
            return LISTED, wanted
        renderers = () if self._policy.allows(origin) else RENDERERS
        return next(((r.name, wanted) for r in renderers if (wanted := r.file_at(url))), None)

    def is_required(self, purpose: str) -> bool:
        """Whether the user asked for it. No other stand-in may be the reason why a run fails."""
        return purpose in self._required

    def wanted_at(self, url: str) -> PackageFile | None:
        found = self.lookup(url)
        return found[1] if found and self.is_required(found[0]) else None

    def local_url(self, copy: CachedFile | None) -> str:
        """Copy the file to the site's server, so that the browser caches it. Return its URL."""
        assert self._served.site.overlay
        if not copy:
            return f"{self._served.url}{_FOLDER}/absent"  # a 404, as the CDN would give
        with self._lock:
            if copy not in self._urls:
                name = f"{_FOLDER}/{len(self._urls)}{copy.file.suffix.replace('.cjs', '.js')}"
                (self._served.site.overlay / _FOLDER).mkdir(exist_ok=True)
                shutil.copyfile(copy.file, self._served.site.overlay / name)
                self._urls[copy] = self._served.url + name
            return self._urls[copy]

    def add_route(self, context: BrowserContext) -> None:
        """Route requests for stand-ins and for the site's published URLs, in a user's own test."""

        def respond(route: Route) -> None:
            route.fulfill(response=route.fetch(url=self._served.local(route.request.url)))

        context.route(lambda url: self._served.local(url) not in (None, url), respond)
        super().add_route(context)
