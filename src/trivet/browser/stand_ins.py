"""Stand-ins: the files that a page requests from a CDN, served from the package cache instead."""

import json
import mimetypes
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from playwright.sync_api import BrowserContext, Route

from trivet.dependencies.cdn_urls import PackageFile, package_file_at
from trivet.dependencies.npm_cache import CachedFile, NoSuchFile, PackageCache
from trivet.dependencies.npm_download import RELATIVE_IMPORT
from trivet.errors import SetupError

CORS = {"Access-Control-Allow-Origin": "*"}
_TYPES = mimetypes.MimeTypes().types_map[True]  # Python's own list, not the machine's
_RELATIVE_IN_CSS = re.compile(r"""url\(\s*["']?(?![a-z]+:|[#/"'])([^"')]+)""")


class StandIns:
    """Serves each listed URL, and the other files of its package, such as fonts and modules."""

    def __init__(self, listed: Iterable[str], packages: PackageCache) -> None:
        self.listed = [wanted for url in listed if (wanted := package_file_at(url))]
        self.used: dict[str, str] = {}
        """The version that was served for each request, such as `mermaid@11`."""
        self._packages = packages
        self._failures: dict[str, str] = {}

    def listed_at(self, url: str) -> PackageFile | None:
        """The host must match too, or a mistyped one would work here and fail for a visitor."""
        host = urlsplit(url).netloc
        specs = {one.spec for one in self.listed if urlsplit(one.url).netloc.lower() == host}
        wanted = package_file_at(url) if specs else None
        return wanted if wanted and wanted.spec in specs else None

    def wanted_at(self, url: str) -> PackageFile | None:
        """Return the file that stands in for `url`, if one does."""
        return self.listed_at(url)

    def setting_for(self, aborted: Iterable[str]) -> str:
        """Return the `stand_in` line that would serve these URLs too, or "" if it can add none."""
        listed = [wanted.url for wanted in self.listed]
        new = [u.partition("?")[0] for u in aborted if package_file_at(u) and not self.listed_at(u)]
        return f"stand_in = {json.dumps([*dict.fromkeys(listed + new)])}" if new else ""

    def get(self, wanted: PackageFile) -> CachedFile:
        # After one failed download, use only the cache, or every page would wait for another.
        has_failed = wanted.spec in self._failures
        packages = replace(self._packages, offline=True) if has_failed else self._packages
        try:
            copy = packages.get(wanted)
        except SetupError as error:
            raise SetupError(self._failures.setdefault(wanted.spec, str(error))) from None
        self.used.setdefault(wanted.spec, copy.version)
        return copy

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
            copy = self.get(wanted)
        except NoSuchFile:
            return route.fulfill(status=404, headers=CORS)
        except SetupError:  # the guard then aborts the request, and reports it
            return route.fallback()
        body = copy.file.read_bytes()
        if (location := location_of(wanted, copy)) != url:
            body = _with_absolute_urls(body, copy.file.suffix, location)
        return route.fulfill(body=body, content_type=_media_type(copy.file), headers=CORS)


def location_of(wanted: PackageFile, copy: CachedFile) -> str:
    """Return the URL that the CDN redirects to. The file's own URLs are relative to that one."""
    if wanted.file or not wanted.is_on_unpkg:
        return wanted.url
    return urljoin(wanted.url, f"/{wanted.spec}/{copy.file.relative_to(copy.folder).as_posix()}")


def waive_integrity(context: BrowserContext, url: str) -> None:
    """Let pages load a substitute, which cannot have the hash of the file that the CDN makes."""
    function = (files(__package__) / "waive_integrity.js").read_text(encoding="utf-8")
    context.add_init_script(f"({function})({json.dumps(url)})")


def _with_absolute_urls(body: bytes, suffix: str, base: str) -> bytes:
    """Do the work of a redirect, because Playwright does not route a redirected request."""
    pattern = _RELATIVE_IN_CSS if suffix == ".css" else RELATIVE_IMPORT
    text = body.decode(errors="surrogateescape")
    text = pattern.sub(lambda found: found[0].replace(found[1], urljoin(base, found[1])), text)
    return text.encode(errors="surrogateescape")


def _media_type(file: Path) -> str:
    is_script = file.suffix in (".js", ".mjs", ".cjs")
    found = "text/javascript" if is_script else _TYPES.get(file.suffix, "application/octet-stream")
    return f"{found}; charset=utf-8" if found.startswith("text/") else found
