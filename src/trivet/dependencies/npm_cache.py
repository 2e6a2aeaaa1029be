"""Files of npm packages, downloaded once into the user's cache."""

import hashlib
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import platformdirs
from filelock import FileLock

from trivet.dependencies import npm_download
from trivet.dependencies.npm_download import PackageFile
from trivet.errors import SetupError


@dataclass(frozen=True)
class CachedFile:
    file: Path
    version: str
    folder: Path
    """The folder that contains the file and every module that it imports."""


def cache_folder() -> Path:
    return Path(os.environ.get("TRIVET_CACHE") or platformdirs.user_cache_path("trivet")).absolute()


def get(wanted: PackageFile, sha256: str | None, *, offline: bool) -> CachedFile:
    """Return a cached or downloaded file. If the download fails, use the newest cached match."""
    try:
        copy = _cached(wanted) or _fetch(wanted, sha256, offline)
    except (npm_download.Unavailable, OSError):
        if not (newest := _newest_in_range(wanted)):
            raise
        copy = newest
    if sha256 and _digest(copy.file) != sha256:
        raise SetupError(f"{copy.file} does not have the pinned SHA-256. Delete {copy.folder}.")
    return copy


def _fetch(wanted: PackageFile, sha256: str | None, offline: bool) -> CachedFile:
    if offline:
        raise npm_download.Unavailable("it is not in the cache, and the run is offline")
    versions = _package_folder(wanted)
    versions.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(versions / "lock"),
        tempfile.TemporaryDirectory(dir=versions, prefix=".") as temporary,
    ):
        if copy := _cached(wanted):
            return copy
        download = Path(temporary)
        if npm := shutil.which("npm"):
            version = npm_download.with_npm(npm, wanted, download)
        else:
            version = npm_download.from_url(wanted, download)
        if not (download / wanted.file).is_file():
            raise NoSuchFile(f"{wanted.package} {version} has no file {wanted.file}")
        if sha256 and _digest(download / wanted.file) != sha256:
            raise npm_download.Unavailable("the download does not have the pinned SHA-256")
        # Readers take no lock, so move an entry file after the modules that it imports.
        folder = versions / quote(version, safe="")
        files = [file for file in download.rglob("*") if file.is_file()]
        for file in sorted(files, key=lambda f: (f.name.startswith(f"{wanted.package}."), f)):
            target = folder / file.relative_to(download)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        (download / "alias").write_text(folder.name, encoding="utf-8")
        (download / "alias").replace(_alias(wanted))
    return CachedFile(folder / wanted.file, version, folder)


class NoSuchFile(Exception):
    """The package was downloaded but does not contain the file, so the site's URL is wrong."""


def _package_folder(wanted: PackageFile) -> Path:
    return cache_folder() / "packages" / wanted.package.replace("/", "+")


def _alias(wanted: PackageFile) -> Path:
    """Return the file that records which version a range, such as `11`, resolved to."""
    return _package_folder(wanted) / f"{quote(wanted.version, safe='')}.version"


def _cached(wanted: PackageFile) -> CachedFile | None:
    alias = _alias(wanted)
    version = alias.read_text(encoding="utf-8") if alias.exists() else wanted.version
    folder = _package_folder(wanted) / version
    file = folder / wanted.file
    return CachedFile(file, version, folder) if file.is_file() else None


def _newest_in_range(wanted: PackageFile) -> CachedFile | None:
    copies = [
        CachedFile(folder / wanted.file, folder.name, folder)
        for folder in _package_folder(wanted).glob(f"{wanted.version}.[0-9]*")
        if (folder / wanted.file).is_file()
    ]
    return max(copies, key=lambda c: [*map(int, re.findall(r"\d+", c.version))], default=None)


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
