"""The files of a cache: plain JSON, named by the settings and valid for one set of versions."""

import hashlib
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

import trivet
from trivet.config.docs import DocsSuite
from trivet.dependencies.npm_cache import cache_folder
from trivet.docs.cache.responses import Fingerprints, digest

_FORMAT = "trivet-docs-cache"
_SUFFIX = ".trivet-cache"
_FILES_KEPT = 8

# These choose the pages, or judge what was seen, or show in the responses. Any other setting,
# including one that is added later, starts a new cache.
_APPLIED_AFRESH = {
    *("tests", "config", "build", "strict", "mermaid", "site_url", "cache", "jobs", "only"),
    *("navigation", "sources", "declarations", "known", "ignore", "build_inputs"),
    "console_errors",
}


class Entry(BaseModel, frozen=True):
    """What one visit saw, and everything that it depended on."""

    page: str
    time: float
    """When the page was loaded, in seconds since the epoch."""
    navigation: str
    """A digest of the page's menus, which tells why it changed."""
    inputs: str
    """A digest of what the scan gave the page, besides the responses."""
    responses: Fingerprints
    seen: str
    """The observation as JSON, without its ports, links and anchors."""
    links: tuple[str, ...]
    anchors: tuple[str, ...]


class Contents(BaseModel):
    entries: dict[str, Entry] = {}
    blocks: dict[str, str] = {}
    """The lines that `links` and `anchors` name by their digest, since most pages share them."""


class Unusable(Exception):
    """The message says why, and completes the sentence "The cache ..."."""


@dataclass(frozen=True)
class Store:
    folder: Path
    settings: str
    """A digest of the settings, which names the file."""
    versions: dict[str, str]

    @property
    def file(self) -> Path:
        return self.folder / f"{self.settings}{_SUFFIX}"

    def read(self) -> Contents:
        try:
            if self.file.is_file():
                with self.file.open("rb") as stream:
                    return self._parse(stream.readline(), stream.read())
            if any(self.folder.glob(f"*{_SUFFIX}")):
                raise Unusable("was made with other settings")
            if self.folder.is_dir() and any(self.folder.glob("[!.]*")):
                raise Unusable("has no file that Trivet wrote")
        except OSError as error:
            raise Unusable(f"cannot be read ({error.strerror})") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise Unusable("is damaged") from None
        return Contents()

    def update(self, change: Callable[[Contents], None]) -> None:
        """Apply `change` to the latest contents, which another run may have just written."""
        if not self.folder.is_dir():
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / ".gitignore").write_text("*\n", encoding="utf-8")
        # The lock is elsewhere, because a restored folder could hold a link by its name.
        cache_folder().mkdir(parents=True, exist_ok=True)
        with FileLock(cache_folder() / "docs-cache.lock"):
            contents = Contents()
            with suppress(Unusable):
                contents = self.read()
            change(contents)
            self._write(contents)
            files = sorted(self.folder.glob(f"*{_SUFFIX}"), key=lambda one: -one.lstat().st_mtime)
            for old in [file for file in files if file != self.file][_FILES_KEPT - 1 :]:
                old.unlink()

    def _parse(self, first_line: bytes, body: bytes) -> Contents:
        header = json.loads(first_line)
        if header["format"] != _FORMAT:
            raise Unusable("has no file that Trivet wrote")
        for name, current in self.versions.items():
            if header["versions"].get(name) != current:
                raise Unusable(f"was made with another version of {name}")
        if header["checksum"] != self._checksum(body):
            raise Unusable("is damaged")
        return Contents.model_validate_json(body)

    def _checksum(self, body: bytes) -> str:
        checksum = hashlib.sha256(self.settings.encode())
        checksum.update(body)
        return checksum.hexdigest()

    def _write(self, contents: Contents) -> None:
        entries = contents.entries.values()
        used = {name for entry in entries for name in (*entry.links, *entry.anchors)}
        contents.blocks = {name: text for name, text in contents.blocks.items() if name in used}
        body = contents.model_dump_json().encode()
        header = {"format": _FORMAT, "versions": self.versions, "checksum": self._checksum(body)}
        # Readers take no lock, so the file must appear whole.
        partial = self.folder / ".trivet-partial"
        partial.unlink(missing_ok=True)
        with partial.open("xb") as stream:
            stream.writelines([json.dumps(header).encode(), b"\n", body])
        partial.replace(self.file)


def settings_digest(suite: DocsSuite, pictures: str, published: str) -> str:
    settings = suite.model_dump(mode="json", exclude=_APPLIED_AFRESH)
    settings["checks"] = sorted(set(suite.checks))
    everything = [suite.name, settings, pictures, published, sys.platform, time.tzname]
    return digest(json.dumps(everything, sort_keys=True).encode())


def versions(browser: str) -> dict[str, str]:
    return {
        "Trivet": _own_code(),
        "the browser": browser,
        "Playwright": version("playwright"),
        "axe": version("axe-playwright-python"),
    }


@cache
def _own_code() -> str:
    """Two installations from git can have the same version number, so digest the code itself."""
    code = hashlib.sha256()
    for file in sorted(Path(trivet.__file__).parent.rglob("*")):
        if file.suffix in (".py", ".js"):
            code.update(file.read_bytes())
    return code.hexdigest()
