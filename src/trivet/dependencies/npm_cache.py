"""Files of npm packages, downloaded once into the user's cache."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote

import platformdirs
from filelock import FileLock

from trivet.dependencies import npm_download
from trivet.dependencies.cdn_urls import PackageFile
from trivet.dependencies.npm_download import NpmSettings, Unavailable, newest_in_range
from trivet.errors import SetupError

NODE_CACHE = "NODE_COMPILE_CACHE"
_COMPLETE = ".trivet-complete"
"""Marks a folder that holds a whole package, not just the files that came from a CDN so far."""


@dataclass(frozen=True)
class CachedFile:
    file: Path
    version: str
    folder: Path
    """The folder that contains the file and every module that it imports."""
    is_substitute: bool = False
    """Whether this is the source of a file that the CDN minifies, and so has another hash."""


class NoSuchFile(Exception):
    """The package was downloaded but does not contain the file, so the site's URL is wrong."""


def cache_folder() -> Path:
    return Path(os.environ.get("TRIVET_CACHE") or platformdirs.user_cache_path("trivet")).absolute()


def driver_cache() -> str:
    return str(cache_folder() / "playwright-driver")


@contextmanager
def caching_driver_code() -> Iterator[None]:
    """Have a Playwright driver that starts meanwhile keep its compiled code between runs."""
    if NODE_CACHE in os.environ:
        yield
        return
    os.environ[NODE_CACHE] = driver_cache()
    try:
        yield
    finally:
        os.environ.pop(NODE_CACHE, None)


@dataclass(frozen=True)
class PackageCache:
    offline: bool = False
    project: Path = field(default=Path(), kw_only=True)
    """The folder whose `.npmrc` applies."""

    def get(self, wanted: PackageFile, sha256: str | None = None) -> CachedFile:
        """Return a cached or downloaded file, or failing that the newest cached match."""
        try:
            copy = _cached(wanted) or self._fetch(wanted, sha256)
        except (Unavailable, OSError) as reason:
            newest = _newest_cached(wanted)
            if not newest:
                raise SetupError(
                    f"Cannot get {wanted.spec} ({wanted.file or 'its default file'}): {reason}.\n"
                    "Run once with network access (npm is used if installed, but is not required), "
                    f"or copy another machine's cache to {cache_folder()}.{self._advice(wanted)}"
                ) from None
            copy = newest
        if sha256 and _digest(copy.file) != sha256:
            raise SetupError(f"{copy.file} does not have the pinned SHA-256. Delete {copy.folder}.")
        return copy

    def _advice(self, wanted: PackageFile) -> str:
        return ""

    def _fetch(self, wanted: PackageFile, sha256: str | None) -> CachedFile:
        if self.offline:
            raise Unavailable("it is not in the cache, and the run is offline")
        versions = _package_folder(wanted)
        versions.mkdir(parents=True, exist_ok=True)
        with FileLock(versions / "lock"):
            if not _cached(wanted):  # another process may have got it meanwhile
                with tempfile.TemporaryDirectory(dir=versions, prefix=".") as temporary:
                    self._add(wanted, sha256, Path(temporary))
        copy = _cached(wanted)
        if not copy:
            raise NoSuchFile(f"{wanted.package} {_resolved(wanted)} has no file {wanted.file}")
        return copy

    def _add(self, wanted: PackageFile, sha256: str | None, download: Path) -> None:
        version = self._download(replace(wanted, version=_resolved(wanted)), download)
        if sha256 and _digest(download / wanted.file) != sha256:
            raise Unavailable("the download does not have the pinned SHA-256")
        folder = _package_folder(wanted) / quote(version, safe="")
        # Readers take no lock, so the mark comes after the files, and the alias after that.
        files = [file for file in download.rglob("*") if file.is_file()]
        for file in sorted(files, key=lambda file: file.name == _COMPLETE):
            target = folder / file.relative_to(download)
            target.parent.mkdir(parents=True, exist_ok=True)
            if not target.exists():
                file.replace(target)
        (download / "alias").write_text(folder.name, encoding="utf-8")
        (download / "alias").replace(_alias(wanted))

    def _download(self, wanted: PackageFile, folder: Path) -> str:
        settings = NpmSettings.of(self.project)
        npm, registry = shutil.which("npm"), settings.registry_for(wanted.package)
        if npm:
            version = npm_download.with_npm(npm, wanted, folder, self.project)
        elif registry:
            version = npm_download.from_registry(registry, settings, wanted, folder)
        else:
            return npm_download.from_url(wanted, folder)
        (folder / _COMPLETE).touch()
        return version


def _package_folder(wanted: PackageFile) -> Path:
    return cache_folder() / "packages" / wanted.package.replace("/", "+")


def _alias(wanted: PackageFile) -> Path:
    """Return the file that records which version a range, such as `11`, resolved to."""
    return _package_folder(wanted) / f"{quote(wanted.version, safe='')}.version"


def _resolved(wanted: PackageFile) -> str:
    alias = _alias(wanted)
    if not alias.exists():
        return wanted.version
    return unquote(alias.read_text(encoding="utf-8"))


def _cached(wanted: PackageFile) -> CachedFile | None:
    version = _resolved(wanted)
    folder = _package_folder(wanted) / quote(version, safe="")
    is_complete, name = (folder / _COMPLETE).exists(), wanted.name_in(folder)
    file = wanted.find_in(folder, is_complete=is_complete)
    if file:
        return CachedFile(file, version, folder, file != folder / name and not wanted.is_on_unpkg)
    if is_complete:
        raise NoSuchFile(f"{wanted.package} {version} has no file {name}")
    return None


def _newest_cached(wanted: PackageFile) -> CachedFile | None:
    folders = _package_folder(wanted).glob("[0-9]*/")
    having = [
        folder.name
        for folder in folders
        if wanted.find_in(folder, is_complete=(folder / _COMPLETE).exists())
    ]
    version = newest_in_range(wanted.version, having)
    if not version:
        return None
    return _cached(replace(wanted, version=version))


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
