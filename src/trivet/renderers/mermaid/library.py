"""Recognises the Mermaid that a site asks for, and finds a copy: pinned, named or supplied."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote, urlsplit

from trivet.dependencies.cdn_urls import PackageFile
from trivet.dependencies.npm_cache import CachedFile, PackageCache
from trivet.errors import SetupError

CLASSIC = "dist/mermaid.min.js"
MODULE = "dist/mermaid.esm.min.mjs"
PINNED_VERSION = "11.17.2"
PINNED_SHA256 = "581ed7d74bd9048d0e3a91363927d72ef22942d7722546b27f7cc29e35390eb8"

_VERSION = r"[\w^~][\w.^~*+-]*"
_PACKAGE = r"(?P<package>mermaid|@mermaid-js/[a-z][a-z0-9-]*)"
# unpkg, jsDelivr and their mirrors use the same paths as the npm package.
_PUBLISHED = re.compile(rf"/{_PACKAGE}(?:@(?P<version>{_VERSION}))?(?:/(?P<file>.*))?$")
# cdnjs and its mirrors serve the contents of `dist`.
_LIBRARY = re.compile(r"/mermaid/v?(?P<version>\d+\.\d+\.\d+[\w.-]*)/(?:dist/)?(?P<file>.+\.m?js)$")
_ENTRY = re.compile(
    r"/mermaid(?:[-@.]v?(?P<version>\d+(?:\.\d+){0,2}))?(?P<build>(?:\.esm)?(?:\.min)?\.m?js)$"
)
_PACKAGE_HOSTS = ("unpkg.com", "jsdelivr.net")
_MODULE_HOSTS = ("esm.sh", "esm.run", "skypack.dev", "jspm.dev")

_THEME_PACKAGES = ("material", "zensical_ui", "zensical")
# For a Zensical project in an environment without Zensical, such as a pre-commit hook's.
_ZENSICAL_MAJOR = 12


def published(version: str, file: str = CLASSIC, package: str = "mermaid") -> PackageFile:
    url = f"https://cdn.jsdelivr.net/npm/{package}@{version}/{file}"
    return PackageFile(package, version, file, url)


def mermaid_file_at(url: str) -> PackageFile | None:
    """Return the package file that `url` requests, if it is Mermaid or a part of Mermaid."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    path = unquote(parts.path)
    if ".." in path.split("/") or "\\" in path:
        return None
    match = _PUBLISHED.search(path)
    if match and (match["version"] or host.endswith(_PACKAGE_HOSTS + _MODULE_HOSTS)):
        package, file = match.group("package", "file")
        version = match["version"] or "latest"
        if file == "+esm" or (not file and host.endswith(_MODULE_HOSTS)):
            # These services bundle on demand; the package's own module is the same code.
            name = package.split("/")[-1]
            if not name.startswith("mermaid"):
                name = f"mermaid-{name}"
            return published(version, f"dist/{name}.esm.min.mjs", package)
        if not file or file.endswith((".js", ".mjs")):
            return PackageFile(package, version, file or CLASSIC, url)
    match = _LIBRARY.search(path)
    if match:
        return PackageFile("mermaid", match["version"], f"dist/{match['file']}", url)
    match = _ENTRY.search(path)
    if match:
        file = MODULE if "esm" in match["build"] else CLASSIC
        return PackageFile("mermaid", match["version"] or PINNED_VERSION, file, url)
    return None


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
        if not manifest.is_file():
            continue
        about = json.loads(manifest.read_bytes())
        if about.get("name") == "mermaid":
            return CachedFile(file, f"{about['version']} (supplied)", folder)
    return CachedFile(file, f"{file.name} (supplied)", folder)


def newer_major(theme_folders: Iterable[Path], at_least: int = 0) -> str | None:
    """Return the major version that the themes' scripts load, if the pinned one is older."""
    bundles = (f for folder in theme_folders for f in folder.glob("assets/javascripts/bundle*.js"))
    asked = [int(n) for file in bundles for n in re.findall(rb"/mermaid@(\d+)", file.read_bytes())]
    newest = max([at_least, *asked])
    if newest > int(PINNED_VERSION.partition(".")[0]):
        return str(newest)
    return None


def newer_major_for(project: Path) -> str | None:
    """Consider every installed theme, since Zensical builds from mkdocs.yml too."""
    specs = filter(None, map(find_spec, _THEME_PACKAGES))
    folders = [
        Path(f, "templates") for spec in specs for f in spec.submodule_search_locations or ()
    ]
    is_zensical = any(
        (folder / "zensical.toml").is_file() for folder in (project, *project.parents)
    )
    return newer_major(folders, _ZENSICAL_MAJOR if is_zensical else 0)
