"""Answering a page's requests for a CDN's Mermaid from the user's cache."""

import shutil
import threading
from urllib.parse import quote

from trivet.docs.result import StandIn
from trivet.docs.serving import Served
from trivet.mermaid.address import Wanted
from trivet.mermaid.cache import NoSuchFile, Runtimes

_FOLDER = ".trivet"


class StandIns:
    """Copies are served by the site's own server, so that the browser caches and compiles once."""

    def __init__(self, runtimes: Runtimes, served: Served) -> None:
        self._runtimes, self._served = runtimes, served
        self._lock = threading.Lock()
        self._addresses: dict[Wanted, str] = {}
        self._used: dict[str, str] = {}

    @property
    def used(self) -> tuple[StandIn, ...]:
        pairs = sorted(self._used.items())
        return tuple(StandIn(requested=spec, version=version) for spec, version in pairs)

    def address_of(self, wanted: Wanted) -> str:
        """Where its copy is served. That address answers 404 if the package has no such file."""
        with self._lock:
            if wanted not in self._addresses:
                self._addresses[wanted] = self._served.url + quote(self._stage(wanted))
            return self._addresses[wanted]

    def _stage(self, wanted: Wanted) -> str:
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
