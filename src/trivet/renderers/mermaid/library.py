"""Finds a copy of Mermaid: the pinned one, the version that a site names, or the user's own."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from trivet.dependencies import npm_cache
from trivet.dependencies.npm_cache import CachedFile, cache_folder
from trivet.dependencies.npm_download import PackageFile, Unavailable
from trivet.errors import SetupError
from trivet.renderers.mermaid.cdn_urls import PINNED_SHA256, PINNED_VERSION, published


def pinned_mermaid() -> Path:
    """Return the path of the pinned `mermaid.min.js`, downloaded and verified on first use."""
    return MermaidLibrary().pinned().file


@dataclass(frozen=True)
class MermaidLibrary:
    offline: bool = False
    supplied: Path | None = None

    def get(self, wanted: PackageFile, sha256: str | None = None) -> CachedFile:
        if self.supplied and wanted.package == "mermaid":
            return _supplied(self.supplied, wanted)
        try:
            return npm_cache.get(wanted, sha256, offline=self.offline)
        except (Unavailable, OSError) as reason:
            raise SetupError(
                f"Cannot get {wanted.spec} ({wanted.file}): {reason}.\n"
                "Run once with network access (npm is used if installed, but is not required), "
                f"copy another machine's cache to {cache_folder()}, or pass --mermaid PATH."
            ) from None

    def pinned(self, url: str | None = None) -> CachedFile:
        wanted = published(PINNED_VERSION)
        return self.get(replace(wanted, url=url or wanted.url), PINNED_SHA256)


def _supplied(path: Path, wanted: PackageFile) -> CachedFile:
    """Find the wanted file in `path`, which is a script, a `dist` folder or an unpacked package."""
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
            f"--mermaid: the site requests {wanted.file}, which {path} does not provide. "
            "Pass the folder of the unpacked npm package."
        )
    for manifest in (file.parent / "package.json", file.parent.parent / "package.json"):
        about = json.loads(manifest.read_bytes()) if manifest.is_file() else {}
        if about.get("name") == "mermaid":
            return CachedFile(file, f"{about['version']} (supplied)", folder)
    return CachedFile(file, f"{file.name} (supplied)", folder)
