"""Recognises the CDN URLs that sites load Mermaid from."""

import re
from urllib.parse import unquote, urlsplit

from trivet.dependencies.package_file import PackageFile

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


def published(version: str, file: str = CLASSIC, package: str = "mermaid") -> PackageFile:
    url = f"https://cdn.jsdelivr.net/npm/{package}@{version}/{file}"
    return PackageFile(package, version, file, url)


def mermaid_file_at(url: str) -> PackageFile | None:
    """Return the package file that `url` requests, if it is Mermaid or a part of Mermaid."""
    parts = urlsplit(url)
    host, path = parts.hostname or "", unquote(parts.path)
    if ".." in path.split("/") or "\\" in path:
        return None
    match = _PUBLISHED.search(path)
    if match and (match["version"] or host.endswith(_PACKAGE_HOSTS + _MODULE_HOSTS)):
        package, version, file = match["package"], match["version"] or "latest", match["file"]
        if file == "+esm" or (not file and host.endswith(_MODULE_HOSTS)):
            # These services bundle on demand; the package's own module is the same code.
            name = package.split("/")[-1]
            file = f"dist/{name if name.startswith('mermaid') else f'mermaid-{name}'}.esm.min.mjs"
            return published(version, file, package)
        if not file or file.endswith((".js", ".mjs")):
            return PackageFile(package, version, file or CLASSIC, url)
    if match := _LIBRARY.search(path):
        return PackageFile("mermaid", match["version"], f"dist/{match['file']}", url)
    if match := _ENTRY.search(path):
        file = MODULE if "esm" in match["build"] else CLASSIC
        return PackageFile("mermaid", match["version"] or PINNED_VERSION, file, url)
    return None
