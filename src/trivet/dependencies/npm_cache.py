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
    """Holds the file and every module that it imports."""


def cache_folder() -> Path:
    return Path(os.environ.get("TRIVET_CACHE") or platformdirs.user_cache_path("trivet")).absolute()


def get(wanted: PackageFile, sha256: str | None, *, offline: bool) -> CachedFile:
    """If the download fails, the newest cached version in the wanted range is used instead."""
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
        tempfile.TemporaryDirectory(dir=versions, prefix=".") as scratch,
    ):
        if copy := _cached(wanted):
            return copy
        fresh = Path(scratch)
        if npm := shutil.which("npm"):
            version = npm_download.with_npm(npm, wanted, fresh)
        else:
            version = npm_download.from_address(wanted, fresh)
        if not (fresh / wanted.file).is_file():
            raise NoSuchFile(f"{wanted.package} {version} has no file {wanted.file}")
        if sha256 and _digest(fresh / wanted.file) != sha256:
            raise npm_download.Unavailable("the download does not have the pinned SHA-256")
        # Readers take no lock, so an entry file lands after the modules that it imports.
        folder = versions / quote(version, safe="")
        files = [file for file in fresh.rglob("*") if file.is_file()]
        for file in sorted(files, key=lambda f: (f.name.startswith(f"{wanted.package}."), f)):
            target = folder / file.relative_to(fresh)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        (fresh / "alias").write_text(folder.name, encoding="utf-8")
        (fresh / "alias").replace(_alias(wanted))
    return CachedFile(folder / wanted.file, version, folder)


class NoSuchFile(Exception):
    """The package was had, and lacks the file: the site's address is wrong."""


def _package_folder(wanted: PackageFile) -> Path:
    return cache_folder() / "packages" / wanted.package.replace("/", "+")


def _alias(wanted: PackageFile) -> Path:
    """Holds the version that a range such as `11` stood for when it was fetched."""
    return _package_folder(wanted) / f"{quote(wanted.version, safe='')}.version"


def _cached(wanted: PackageFile) -> CachedFile | None:
    alias = _alias(wanted)
    version = alias.read_text(encoding="utf-8") if alias.exists() else wanted.version
    folder = _package_folder(wanted) / version
    return (
        CachedFile(folder / wanted.file, version, folder)
        if (folder / wanted.file).is_file()
        else None
    )


def _newest_in_range(wanted: PackageFile) -> CachedFile | None:
    copies = [
        CachedFile(folder / wanted.file, folder.name, folder)
        for folder in _package_folder(wanted).glob(f"{wanted.version}.[0-9]*")
        if (folder / wanted.file).is_file()
    ]
    return max(copies, key=lambda c: [*map(int, re.findall(r"\d+", c.version))], default=None)


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
