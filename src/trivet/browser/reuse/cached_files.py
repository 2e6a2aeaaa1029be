"""Knows whether a context's HTTP cache holds only served files that have not changed since."""

import time
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

_MOST_PATHS = 1000
"""Each is looked at before every call to Playwright."""
_COARSEST_TIMESTAMP_NS = 2 * 10**9
_Version = tuple[int, int, int] | None


class Site(Protocol):
    """A folder that Trivet's own server serves."""

    @property
    def root(self) -> Path: ...

    @property
    def prefix(self) -> str: ...

    def locate(self, url_path: str) -> Path | None: ...


class CachedFiles:
    def __init__(self, site: Site | None) -> None:
        """Without a `site`, a server makes the responses, and any of them may change."""
        self._site = site
        self._is_proven = True
        self._files: dict[str, Path] = {}
        """By the path of its URL."""
        self._versions: dict[Path, _Version] = {}
        """Also of the folders, where a new file or link may take over a URL."""
        self._inherited: set[Path] = set()
        """What only earlier tests have loaded."""
        self._test_began = time.time_ns()

    def begin_test(self) -> None:
        self._inherited, self._test_began = set(self._versions), time.time_ns()

    def add(self, url_path: str) -> bool:
        """Note a GET request. Return whether it is for one of the site's files."""
        if url_path not in self._files:
            file = self._site and self._site.locate(url_path)
            if not (self._site and file and file.is_file()):
                return False
            self._files[url_path] = file
            folders = Path(unquote(url_path)[len(self._site.prefix) :] + ".").parents
            for path in (file, *(self._site.root / folder for folder in folders)):
                self._watch(path)
        self._inherited.discard(self._files[url_path])
        return True

    def add_unknown(self) -> None:
        """Note that the cache may hold something else."""
        self._is_proven = False

    @property
    def is_inherited(self) -> bool:
        return bool(self._inherited)

    def can_be_kept(self) -> bool:
        return self._is_proven and len(self._versions) <= _MOST_PATHS

    def is_stale(self) -> bool:
        """Whether the running test could get a file that a new context would find changed."""
        return any(_version_of(path) != self._versions[path] for path in self._inherited)

    def forget_inherited(self) -> None:
        """Call it when the cache is cleared during a test, whose files may still be loading."""
        self._is_proven, self._inherited = False, set()

    def forget(self) -> None:
        """Call it when the cache is cleared between tests."""
        self._is_proven, self._files, self._versions, self._inherited = True, {}, {}, set()

    def _watch(self, path: Path) -> None:
        version = self._versions.setdefault(path, _version_of(path))
        # A file that is this new may have changed since the browser read it, or do so unnoticed.
        if not version or version[0] > self._test_began - _COARSEST_TIMESTAMP_NS:
            self._is_proven = False


def _version_of(path: Path) -> _Version:
    try:
        status = path.stat()
    except OSError:
        return None
    return max(status.st_mtime_ns, status.st_ctime_ns), status.st_ino, status.st_size
