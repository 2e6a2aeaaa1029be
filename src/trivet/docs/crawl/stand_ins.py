"""The stand-ins of a docs site: every script that npm has, and all files of the listed packages."""

import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from playwright.sync_api import BrowserContext, CDPSession, Error, Route

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.stand_ins import CORS, StandIns, waive_integrity
from trivet.config.docs import DocsSuite
from trivet.dependencies.cdn_urls import URL_WORDS, PackageFile, package_file_at
from trivet.dependencies.npm_cache import CachedFile, NoSuchFile
from trivet.docs.site.server import ServedSite
from trivet.errors import SetupError
from trivet.renderers.mermaid.library import MermaidLibrary
from trivet.renderers.registry import DIAGRAMS, RENDERERS
from trivet.report.model import StandIn
from trivet.support.origins import Origin

_FOLDER = ".trivet"
_DELAY_SECONDS = 1
# A CDN also serves a package's main script at a path with no file name, or with no suffix.
_SCRIPT = re.compile(r"\.[cm]?js$|(^|/)[^./]*$")
LISTED = "stand_in"
"""What a file is for, in place of a renderer's name, if only the suite's settings ask for it."""


class SiteStandIns(StandIns):
    def __init__(self, suite: DocsSuite, served: ServedSite) -> None:
        supplied = suite.root / suite.mermaid if suite.mermaid else None
        super().__init__(
            suite.stand_in, MermaidLibrary(suite.offline, supplied, project=suite.root)
        )
        self.is_forbidden: Callable[[str, str], bool] = lambda url, kind: False
        """Whether a test must fail for a request, so that no stand-in may hide it."""
        self._served = served
        self._policy = OriginPolicy.of(served.url, suite.allow, suite.block)
        self._lock = threading.Lock()
        self._urls: dict[CachedFile, str] = {}

    def versions(self, *, of_mermaid: bool) -> tuple[StandIn, ...]:
        return tuple(
            StandIn(requested=spec, version=version)
            for spec, version in sorted(self.used.items())
            if spec.startswith(("mermaid@", "@mermaid-js/")) == of_mermaid
        )

    def url_globs(self) -> list[str]:
        """Return patterns that match at least every URL that has a stand-in or is published."""
        words = {word for renderer in RENDERERS for word in renderer.url_words} | set(URL_WORDS)
        origins = (Origin.of(one.url) for one in self.listed)
        words |= {origin.host for origin in origins if origin}
        globs = [f"http*{word}*" for word in sorted(words)]
        if self._served.published_root:
            globs.append(f"*://{self._served.published_root.rstrip('/')}*")
        return globs

    def lookup(self, url: str) -> tuple[str, PackageFile] | None:
        """Return the file that stands in for `url`, after the name of what it is for."""
        origin = Origin.of(url)
        if not origin or origin == Origin.of(self._served.url) or self._served.local(url):
            return None
        wanted = DIAGRAMS.file_at(url)
        if wanted:
            return DIAGRAMS.name, wanted
        wanted = self.listed_at(url)
        if wanted:
            return LISTED, wanted
        if self._policy.allows(origin):
            return None
        for renderer in RENDERERS:
            wanted = renderer.file_at(url)
            if wanted:
                return renderer.name, wanted
        wanted = package_file_at(url)
        if wanted and _SCRIPT.search(wanted.file):
            return wanted.spec, wanted
        return None

    def is_required(self, url: str) -> bool:
        """Whether a scan must stop if it cannot get this file. Any other script stays aborted."""
        return bool(self.listed_at(url)) or any(one.file_at(url) for one in RENDERERS)

    def wanted_at(self, url: str) -> PackageFile | None:
        found = self.lookup(url)
        return found[1] if found else None

    def is_served_as_published(self, wanted: PackageFile) -> bool:
        return super().is_served_as_published(wanted) or bool(DIAGRAMS.file_at(wanted.url))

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

    def _respond(self, route: Route) -> None:
        url, origin = route.request.url, Origin.of(route.request.url)
        assert origin
        is_declared = self._policy.allows(origin) or self._policy.blocks_quietly(origin)
        if self.is_forbidden(url, route.request.resource_type) and not is_declared:
            return route.fallback()
        return super()._respond(route)


class TabStandIns:
    """Gives a scan's tab the stand-ins over CDP, as Playwright's routes turn the HTTP cache off."""

    def __init__(
        self,
        context: BrowserContext,
        session: CDPSession,
        served: ServedSite,
        stand_ins: SiteStandIns,
        untimed: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._context, self._session, self._served = context, session, served
        self._stand_ins, self._untimed = stand_ins, untimed
        self._waived: set[str] = set()
        """The substitutes, whose `integrity` is dropped."""
        self._asked_for: set[str] = set()
        self._failure: SetupError | None = None
        self.unavailable: dict[str, str] = {}
        """Why each of these URLs was aborted, although its package has a stand-in."""
        self.must_reload = False
        """Whether the page waited for a download, or met a substitute that it was not ready for."""
        session.on("Fetch.requestPaused", self._on_paused)
        self._replacements: dict[str, str] = {}
        self._intercept()

    @contextmanager
    def replacing(self, replacements: dict[str, str]) -> Iterator[None]:
        """Serve other files of the site in place of these URLs."""
        self._replacements = replacements
        self._intercept()
        try:
            yield
        finally:
            self._replacements = {}
            self._intercept()

    def _intercept(self) -> None:
        globs = (*self._stand_ins.url_globs(), *self._replacements)
        self._session.send("Fetch.enable", {"patterns": [{"urlPattern": glob} for glob in globs]})

    def raise_if_failed(self) -> None:
        """A scan cannot go on without a package that it could not download."""
        if self._failure:
            raise self._failure

    def _on_paused(self, event: dict[str, Any]) -> None:
        url, paused = event["request"]["url"], {"requestId": event["requestId"]}
        with suppress(Error):  # the page has closed or navigated
            target = self._replacements.get(url) or self._target_for(url)
            if not target or target == url:
                self._session.send("Fetch.continueRequest", paused)
            elif Origin.of(target) == Origin.of(self._served.url):
                self._session.send("Fetch.continueRequest", {**paused, "url": target})
            else:  # a redirect, because a module's imports are relative to its published URL
                headers = {"Location": target, **CORS}
                listed = [{"name": name, "value": value} for name, value in headers.items()]
                response = {"responseCode": 302, "responseHeaders": listed}
                self._session.send("Fetch.fulfillRequest", {**paused, **response})

    def _target_for(self, url: str) -> str | None:
        """Return the local URL that serves `url`, or the one that the CDN would redirect to."""
        wanted = self._stand_ins.wanted_at(url)
        if not wanted:
            return self._served.local(url)
        started = time.monotonic()
        try:
            with self._untimed():
                copy, location = self._stand_ins.answer(wanted)
        except (NoSuchFile, SetupError) as error:
            if isinstance(error, SetupError) and self._stand_ins.is_required(url):
                self._failure = error
            self.unavailable[url] = str(error).partition("\n")[0]
            return None
        finally:
            if url not in self._asked_for and time.monotonic() - started > _DELAY_SECONDS:
                self.must_reload = True
            self._asked_for.add(url)
        self.unavailable.pop(url, None)
        if not copy:
            return self._stand_ins.local_url(None)
        if copy.is_substitute and url not in self._waived:
            self._waived.add(url)
            self.must_reload = True
            waive_integrity(self._context, url)
        return self._stand_ins.local_url(copy) if location == url else location
