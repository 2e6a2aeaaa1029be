"""Stand-ins: the files that a page requests from a CDN, served from the package cache instead."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit
from weakref import WeakSet

from playwright.sync_api import BrowserContext, Route

from trivet.browser.recorder import recorder_of
from trivet.dependencies.cdn_urls import PackageFile, is_plain_copy, package_file_at
from trivet.dependencies.npm_cache import CachedFile, NoSuchFile, PackageCache
from trivet.dependencies.npm_download import RELATIVE_IMPORT
from trivet.errors import SetupError
from trivet.support.media_types import media_type

CORS = {"Access-Control-Allow-Origin": "*"}
_RELATIVE_IN_CSS = re.compile(r"""url\(\s*["']?(?![a-z]+:|[#/"'])([^"')]+)""")


class Answer(NamedTuple):
    """What the CDN would respond."""

    copy: CachedFile | None
    """None stands for a 404."""
    location: str
    """The URL that the CDN redirects to, or else the one requested. The file's own URLs are
    relative to it."""


class StandIns:
    """Serves each listed URL, and the other files of its package, such as fonts and modules."""

    def __init__(self, listed: Iterable[str], packages: PackageCache) -> None:
        self.listed = list(filter(None, map(package_file_at, listed)))
        self.used: dict[str, str] = {}
        """The version that was served for each request, such as `mermaid@11`."""
        self.answered: WeakSet[object] = WeakSet()
        """The requests of tests that it has responded to, as the CDN would."""
        self._packages = packages
        self._failures: dict[str, str] = {}

    def listed_at(self, url: str) -> PackageFile | None:
        """The host must match too, or a mistyped one would work here and fail for a visitor."""
        host = urlsplit(url).netloc
        specs = {one.spec for one in self.listed if urlsplit(one.url).netloc.lower() == host}
        if not specs:
            return None
        wanted = package_file_at(url)
        if wanted and wanted.spec in specs:
            return wanted
        return None

    def wanted_at(self, url: str) -> PackageFile | None:
        """Return the file that stands in for `url`, if one does."""
        return self.listed_at(url)

    def setting_for(self, aborted: Iterable[str]) -> str:
        """Return the `stand_in` line that would serve these URLs too, or "" if it can add none."""
        listed = [wanted.url for wanted in self.listed]
        new = [u.partition("?")[0] for u in aborted if package_file_at(u) and not self.listed_at(u)]
        if not new:
            return ""
        return f"stand_in = {json.dumps([*dict.fromkeys(listed + new)])}"

    def get(self, wanted: PackageFile) -> CachedFile:
        # After one failed download, use only the cache, or every page would wait for another.
        packages = self._packages
        if wanted.spec in self._failures:
            packages = replace(packages, offline=True)
        try:
            copy = packages.get(wanted)
        except SetupError as error:
            raise SetupError(self._failures.setdefault(wanted.spec, str(error))) from None
        self.used.setdefault(wanted.spec, copy.version)
        return copy

    def answer(self, wanted: PackageFile) -> Answer:
        """Raise SetupError if the package cannot be had, or NoSuchFile if the CDN may make a file
        that it lacks. The request then goes on to the guard, which aborts it and reports it.
        """
        try:
            copy = self.get(wanted)
        except NoSuchFile:
            if not self.is_served_as_published(wanted):
                raise
            return Answer(None, wanted.url)
        path = copy.file.relative_to(copy.folder).as_posix()
        if path == wanted.file or not wanted.is_on_unpkg:
            return Answer(copy, wanted.url)
        return Answer(copy, urljoin(wanted.url, f"/{wanted.spec}/{path}"))

    def is_served_as_published(self, wanted: PackageFile) -> bool:
        return is_plain_copy(wanted)

    def require_listed(self) -> dict[str, CachedFile]:
        """Download the listed files now, so that the time does not count against a page."""
        copies = {}
        for wanted in self.listed:
            try:
                copies[wanted.url] = self.get(wanted)
            except NoSuchFile as error:
                raise SetupError(f"`stand_in` lists {wanted.url}, but {error}.") from None
        return copies

    def add_route(self, context: BrowserContext) -> None:
        for url, copy in self.require_listed().items():
            if copy.is_substitute:
                waive_integrity(context, url)
        context.route(lambda url: bool(self.wanted_at(url)), self._respond)

    def _respond(self, route: Route) -> None:
        url = route.request.url
        wanted = self.wanted_at(url)
        assert wanted
        try:
            copy, location = self.answer(wanted)
        except (NoSuchFile, SetupError):
            return route.fallback()
        self.answered.add(route.request)
        if not copy:
            return route.fulfill(status=404, headers=CORS)
        body = copy.file.read_bytes()
        if location != url:
            body = _with_absolute_urls(body, copy.file.suffix, location)
        return route.fulfill(body=body, content_type=media_type(copy.file), headers=CORS)


def waive_integrity(context: BrowserContext, url: str) -> None:
    """Let pages load a substitute, which cannot have the hash of the file that the CDN makes."""
    function = (files(__package__) / "waive_integrity.js").read_text(encoding="utf-8")
    context.add_init_script(f"({function})({json.dumps(url)})")
    recorder_of(context).faults.loads.waive_integrity(url)


def _with_absolute_urls(body: bytes, suffix: str, base: str) -> bytes:
    """Do the work of a redirect, because Playwright does not route a redirected request."""
    pattern = _RELATIVE_IN_CSS if suffix == ".css" else RELATIVE_IMPORT
    text = body.decode(errors="surrogateescape")
    text = pattern.sub(lambda found: found[0].replace(found[1], urljoin(base, found[1])), text)
    return text.encode(errors="surrogateescape")
