"""Finds a copy of Mermaid: the pinned one, the version that a site names, or the user's own."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from trivet.dependencies.npm_cache import CachedFile, PackageCache
from trivet.dependencies.package_file import PackageFile
from trivet.errors import SetupError
from trivet.renderers.mermaid.cdn_urls import PINNED_SHA256, PINNED_VERSION, published


def pinned_mermaid() -> Path:
    """Return the path of the pinned `mermaid.min.js`, downloaded and verified on first use."""
    return MermaidLibrary().pinned().file


@dataclass(frozen=True)
class MermaidLibrary(PackageCache):
    """The package cache, except that the user may supply Mermaid itself."""

    supplied: Path | None = None

    def get(self, wanted: PackageFile, sha256: str | None = None) -> CachedFile:
        if self.supplied and wanted.package == "mermaid":
            return _supplied(self.supplied, wanted)
        return super().get(wanted, sha256)

    def _advice(self, wanted: PackageFile) -> str:
        return " You can also pass --mermaid PATH." if wanted.package == "mermaid" else ""

    def notice_if_unavailable(self, major: str) -> str:
        """Say so if a theme's newer version cannot be had. The pinned one then has to do."""
        try:
            self.get(published(major))
        except SetupError as error:
            reason = str(error).partition("\n")[0]
            return f"{reason} Using Mermaid {PINNED_VERSION}, although the theme asks for {major}."
        return ""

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
