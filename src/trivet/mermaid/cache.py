"""Copies of Mermaid, fetched once into the user's cache."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import platformdirs
from filelock import FileLock

from trivet.errors import SetupError
from trivet.mermaid import download
from trivet.mermaid.address import PINNED_SHA256, PINNED_VERSION, Wanted, published


@dataclass(frozen=True)
class Copy:
    file: Path
    version: str
    folder: Path
    """Holds the file and every module that it imports."""


def cache_folder() -> Path:
    return Path(os.environ.get("TRIVET_CACHE") or platformdirs.user_cache_path("trivet")).absolute()


def pinned_mermaid() -> Path:
    """Trivet's pinned `mermaid.min.js`, fetched on first use and checked against its SHA-256."""
    return Runtimes().pinned().file


@dataclass(frozen=True)
class Runtimes:
    offline: bool = False
    supplied: Path | None = None

    def get(self, wanted: Wanted, sha256: str | None = None) -> Copy:
        if self.supplied and wanted.package == "mermaid":
            return _supplied(self.supplied, wanted)
        try:
            copy = _cached(wanted) or self._fetch(wanted, sha256)
        except (download.Unavailable, OSError) as reason:
            if not (newest := _newest_in_range(wanted)):
                raise SetupError(
                    f"no copy of {wanted.spec} ({wanted.file}) is to be had: {reason}.\n"
                    "Run once with a network (npm is used if installed, and is not required), "
                    f"copy a filled cache to {cache_folder()}, or supply one with --mermaid PATH."
                ) from None
            copy = newest
        if sha256 and _digest(copy.file) != sha256:
            raise SetupError(f"{copy.file} does not have the pinned SHA-256. Delete {copy.folder}.")
        return copy

    def pinned(self, url: str | None = None) -> Copy:
        wanted = published(PINNED_VERSION)
        return self.get(replace(wanted, url=url or wanted.url), PINNED_SHA256)

    def _fetch(self, wanted: Wanted, sha256: str | None) -> Copy:
        if self.offline:
            raise download.Unavailable("it is not in the cache, and the run is offline")
        shelf = _shelf(wanted)
        shelf.mkdir(parents=True, exist_ok=True)
        with (
            FileLock(shelf / "lock"),
            tempfile.TemporaryDirectory(dir=shelf, prefix=".") as scratch,
        ):
            if copy := _cached(wanted):
                return copy
            fresh = Path(scratch)
            if npm := shutil.which("npm"):
                version = download.with_npm(npm, wanted, fresh)
            else:
                version = download.from_address(wanted, fresh)
            if not (fresh / wanted.file).is_file():
                raise NoSuchFile(f"{wanted.package} {version} has no file {wanted.file}")
            if sha256 and _digest(fresh / wanted.file) != sha256:
                raise download.Unavailable("the download does not have the pinned SHA-256")
            # Readers take no lock, so an entry file lands after the modules that it imports.
            folder = shelf / quote(version, safe="")
            files = [file for file in fresh.rglob("*") if file.is_file()]
            for file in sorted(files, key=lambda f: (f.name.startswith("mermaid."), f)):
                target = folder / file.relative_to(fresh)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
            (fresh / "alias").write_text(folder.name, encoding="utf-8")
            (fresh / "alias").replace(_alias(wanted))
        return Copy(folder / wanted.file, version, folder)


class NoSuchFile(Exception):
    """The package was had, and lacks the file: the site's address is wrong."""


def _shelf(wanted: Wanted) -> Path:
    return cache_folder() / "packages" / wanted.package.replace("/", "+")


def _alias(wanted: Wanted) -> Path:
    """Holds the version that a range such as `11` stood for when it was fetched."""
    return _shelf(wanted) / f"{quote(wanted.version, safe='')}.version"


def _cached(wanted: Wanted) -> Copy | None:
    alias = _alias(wanted)
    version = alias.read_text(encoding="utf-8") if alias.exists() else wanted.version
    folder = _shelf(wanted) / version
    return Copy(folder / wanted.file, version, folder) if (folder / wanted.file).is_file() else None


def _newest_in_range(wanted: Wanted) -> Copy | None:
    copies = [
        Copy(folder / wanted.file, folder.name, folder)
        for folder in _shelf(wanted).glob(f"{wanted.version}.[0-9]*")
        if (folder / wanted.file).is_file()
    ]
    return max(copies, key=lambda c: [*map(int, re.findall(r"\d+", c.version))], default=None)


def _supplied(path: Path, wanted: Wanted) -> Copy:
    """`path` is a script, a `dist` folder or an unpacked package."""
    if not path.exists():
        raise SetupError(f"--mermaid: there is no {path}.")
    folder = path if path.is_dir() else path.parent
    candidates = [folder / wanted.file, folder / wanted.file.removeprefix("dist/")]
    is_entry = Path(wanted.file).name.startswith("mermaid.")
    if path.is_file() and is_entry and (path.suffix == ".mjs") == wanted.file.endswith(".mjs"):
        candidates = [path]
    file = next((candidate for candidate in candidates if candidate.is_file()), None)
    if not file:
        raise SetupError(
            f"--mermaid: the site asks for {wanted.file}, which {path} does not provide. "
            "Name the folder of the unpacked package."
        )
    for manifest in (file.parent / "package.json", file.parent.parent / "package.json"):
        about = json.loads(manifest.read_bytes()) if manifest.is_file() else {}
        if about.get("name") == "mermaid":
            return Copy(file, f"{about['version']} (supplied)", folder)
    return Copy(file, f"{file.name} (supplied)", folder)


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
