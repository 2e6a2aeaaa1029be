"""Knows whether a context's HTTP cache holds only served files that have not changed since."""

import time
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote, urlsplit

_MOST_URLS = 1000
"""Each one's file is looked at before every call to Playwright."""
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
        self._paths: dict[str, set[Path]] = {}
        """By URL, its file and the folders in which a new file or link could take it over."""
        self._versions: dict[Path, _Version] = {}
        self._inherited: set[str] = set()
        """The URLs that only earlier tests have loaded."""
        self._test_began = time.time_ns()

    def begin_test(self) -> None:
        self._inherited, self._test_began = set(self._paths), time.time_ns()

    def add(self, url: str) -> bool:
        """Note a GET request. Return whether it is for one of the site's files."""
        if url not in self._paths:
            paths = self._site and _paths_behind(urlsplit(url).path, self._site)
            if not paths:
                return False
            self._paths[url] = paths
            for path in paths:
                self._watch(path)
        self._inherited.discard(url)
        return True

    def add_unknown(self) -> None:
        """Note that the cache may hold something else."""
        self._is_proven = False

    @property
    def is_inherited(self) -> bool:
        return bool(self._inherited)

    def can_be_kept(self) -> bool:
        return bool(self._site) and self._is_proven and len(self._paths) <= _MOST_URLS

    def is_stale(self) -> bool:
        """Whether the running test could get a file that a new context would find changed."""
        paths = {path for url in self._inherited for path in self._paths[url]}
        return any(_version_of(path) != self._versions[path] for path in paths)

    def forget_inherited(self) -> None:
        """Call it when the cache is cleared during a test, whose files may still be loading."""
        self._is_proven, self._inherited = False, set()

    def forget(self) -> None:
        """Call it when the cache is cleared between tests."""
        self._is_proven, self._paths, self._versions, self._inherited = True, {}, {}, set()

    def _watch(self, path: Path) -> None:
        version = self._versions.setdefault(path, _version_of(path))
        # A file that is this new may have changed since the browser read it, or do so unnoticed.
        if not version or version[0] > self._test_began - _COARSEST_TIMESTAMP_NS:
            self._is_proven = False


def _paths_behind(url_path: str, site: Site) -> set[Path]:
    file = site.locate(url_path)
    if not (file and file.is_file()):
        return set()
    # Unlike `file`, this path still goes through its links.
    named = Path(unquote(url_path)[len(site.prefix) :].lstrip("/"))
    paths = (site.root / path for path in (named, named / "index.html", *named.parents))
    return {file, *filter(_version_of, paths)}


def _version_of(path: Path) -> _Version:
    try:
        status = path.stat()
    except OSError:
        return None
    return max(status.st_mtime_ns, status.st_ctime_ns), status.st_ino, status.st_size
