"""Answering a page's requests for a CDN's Mermaid from the user's cache."""

import shutil
import threading
from urllib.parse import quote

from trivet.dependencies.npm_cache import NoSuchFile
from trivet.dependencies.npm_download import PackageFile
from trivet.docs.result import StandIn
from trivet.docs.site.server import ServedSite
from trivet.renderers.mermaid.library import MermaidLibrary

_FOLDER = ".trivet"


class MermaidStandIn:
    """Copies are served by the site's own server, so that the browser caches and compiles once."""

    def __init__(self, runtimes: MermaidLibrary, served: ServedSite) -> None:
        self._runtimes, self._served = runtimes, served
        self._lock = threading.Lock()
        self._addresses: dict[PackageFile, str] = {}
        self._used: dict[str, str] = {}

    @property
    def used(self) -> tuple[StandIn, ...]:
        pairs = sorted(self._used.items())
        return tuple(StandIn(requested=spec, version=version) for spec, version in pairs)

    def address_of(self, wanted: PackageFile) -> str:
        """Where its copy is served. That address answers 404 if the package has no such file."""
        with self._lock:
            if wanted not in self._addresses:
                self._addresses[wanted] = self._served.url + quote(self._stage(wanted))
            return self._addresses[wanted]

    def _stage(self, wanted: PackageFile) -> str:
        assert self._served.site.overlay
        name = (
            f"{_FOLDER}/{len(self._addresses)}{'.mjs' if wanted.file.endswith('.mjs') else '.js'}"
        )
        try:
            copy = self._runtimes.get(wanted)
        except NoSuchFile:
            return name
        (self._served.site.overlay / _FOLDER).mkdir(exist_ok=True)
        shutil.copyfile(copy.file, self._served.site.overlay / name)
        self._used.setdefault(wanted.spec, copy.version)
        return name
