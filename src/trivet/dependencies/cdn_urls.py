"""Works out which file of which npm package a CDN serves at a URL."""

import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

_MINIFIED = re.compile(r"\.min(\.(?:m?js|css|svg))$")
_MINIFIABLE = re.compile(r"(?<!\.min)(\.(?:js|css))$")

_NAME = r"[a-zA-Z0-9][\w.-]*"
_PUBLISHED = re.compile(
    rf"/(?P<package>(?:@{_NAME}/)?{_NAME})"
    r"(?:@(?P<version>[\w^~*][\w.^~*+-]*))?(?:/(?P<file>.*))?",
    re.ASCII,
)
_EXACT = r"\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)\.?\d+)?"
_CDNJS = re.compile(rf"/ajax/libs/(?P<library>[\w.-]+)/(?P<version>{_EXACT})/(?P<file>.+)")
# cdnjs has its own names, and serves one folder of each package: name -> package, folder.
_CDNJS_LIBRARIES = {
    "alpinejs": ("alpinejs", "dist/"),
    "axios": ("axios", "dist/"),
    "bootstrap": ("bootstrap", "dist/"),
    "bootstrap-icons": ("bootstrap-icons", ""),
    "chart.js": ("chart.js", "dist/"),
    "clipboard.js": ("clipboard", "dist/"),
    "d3": ("d3", "dist/"),
    "dayjs": ("dayjs", ""),
    "echarts": ("echarts", "dist/"),
    "font-awesome": ("@fortawesome/fontawesome-free", ""),
    "highlight.js": ("@highlightjs/cdn-assets", ""),
    "htmx": ("htmx.org", "dist/"),
    "jquery": ("jquery", "dist/"),
    "katex": ("katex", "dist/"),
    "leaflet": ("leaflet", "dist/"),
    "lodash.js": ("lodash", ""),
    "mathjax": ("mathjax", ""),
    "mermaid": ("mermaid", "dist/"),
    "plotly.js": ("plotly.js", "dist/"),
    "react": ("react", ""),
    "react-dom": ("react-dom", ""),
    "require.js": ("requirejs", ""),
    "select2": ("select2", "dist/"),
    "tablesort": ("tablesort", "dist/"),
    "twitter-bootstrap": ("bootstrap", "dist/"),
    "vega": ("vega", "build/"),
    "vega-embed": ("vega-embed", "build/"),
    "vega-lite": ("vega-lite", "build/"),
    "vue": ("vue", "dist/"),
}
_PLOTLY = re.compile(rf"/plotly(?P<bundle>-[a-z\d]+)??-(?P<version>{_EXACT}|latest)(\.min)?\.js")
_LAST_PLOTLY_CALLED_LATEST = "1.58.5"
_JQUERY = re.compile(rf"/jquery-(?P<version>{_EXACT})(?P<build>(?:\.slim)?(?:\.min)?\.js)")


@dataclass(frozen=True)
class PackageFile:
    package: str
    version: str
    """As the site spelled it: `11`, `^1.2`, `latest`."""
    file: str
    """Empty for the package's default file."""
    url: str

    @property
    def spec(self) -> str:
        return f"{self.package}@{self.version}"

    @property
    def is_on_unpkg(self) -> bool:
        """unpkg serves what was published and nothing else. Other CDNs add minified copies."""
        return (urlsplit(self.url).hostname or "").endswith("unpkg.com")

    def name_in(self, folder: Path) -> str:
        """Return the name of the file that the CDN would serve from the unpacked package."""
        if self.file or not (folder / "package.json").is_file():
            return self.file
        about = json.loads((folder / "package.json").read_bytes())
        fields = ("unpkg" if self.is_on_unpkg else "jsdelivr", "browser", "main")
        named = next((about[f] for f in fields if isinstance(about.get(f), str)), "index.js")
        name = posixpath.normpath(f"/{named}").lstrip("/")
        if self.is_on_unpkg:
            return name
        return _MINIFIABLE.sub(r".min\1", name)

    def find_in(self, folder: Path, *, is_complete: bool) -> Path | None:
        """Return the file. In a complete package, that may be the source of a generated one."""
        name = self.name_in(folder)
        names = [name]
        if is_complete and self.is_on_unpkg:
            names += [f"{name}.js", f"{name}/index.js"]
        elif is_complete:
            names.append(_MINIFIED.sub(r"\1", name))
        return next((folder / name for name in names if (folder / name).is_file()), None)


def package_file_at(url: str) -> PackageFile | None:
    """Return the file that `url` requests, or None if it is not known to be a file on npm."""
    parts = urlsplit(url)
    host, path = parts.hostname or "", unquote(parts.path)
    path = re.sub(r"^/npm//", "/npm/", path)  # Altair 4 writes two slashes, which jsDelivr accepts
    is_unsafe = ".." in path.split("/") or re.search(r"[\\:\0]|//", path)
    # These ask the CDN to bundle or rewrite the package.
    is_converted = path.endswith("/+esm") or re.search(r"(^|&)(module|meta)\b", parts.query)
    if is_unsafe or is_converted or parts.scheme not in ("http", "https"):
        return None
    if host == "cdn.plot.ly":
        return _on_plotly(path, url)
    if host == "code.jquery.com":
        return _on_jquery(path, url)
    return _as_published(host, path, url) or _on_cdnjs(path, url)


def _as_published(host: str, path: str, url: str) -> PackageFile | None:
    if _is_at(host, "unpkg.com"):
        match = _PUBLISHED.fullmatch(path)
    elif path.startswith("/npm/"):
        match = _PUBLISHED.fullmatch(path.removeprefix("/npm"))
    else:
        return None
    # jsDelivr's mirrors have many hosts. On those, only a version shows that this is a package.
    if match and (match["version"] or _is_at(host, "unpkg.com") or _is_at(host, "jsdelivr.net")):
        return PackageFile(match["package"], match["version"] or "latest", match["file"] or "", url)
    return None


def _on_cdnjs(path: str, url: str) -> PackageFile | None:
    match = _CDNJS.fullmatch(path)
    if not match or match["library"].lower() not in _CDNJS_LIBRARIES:
        return None
    package, folder = _CDNJS_LIBRARIES[match["library"].lower()]
    return PackageFile(package, match["version"], folder + match["file"], url)


def _on_plotly(path: str, url: str) -> PackageFile | None:
    match = _PLOTLY.fullmatch(path)
    if not match:
        return None
    bundle, version, minified = match.groups("")
    if version == "latest":
        version = _LAST_PLOTLY_CALLED_LATEST
    package = f"plotly.js{bundle}-dist{minified.replace('.', '-')}"
    return PackageFile(package, version, f"plotly{bundle}{minified}.js", url)


def _on_jquery(path: str, url: str) -> PackageFile | None:
    match = _JQUERY.fullmatch(path)
    if not match:
        return None
    return PackageFile("jquery", match["version"], f"dist/jquery{match['build']}", url)


def is_plain_copy(wanted: PackageFile) -> bool:
    """Whether the CDN has only the package's files, so that one which it lacks is a real 404.

    For a range, jsDelivr falls back to older versions. cdnjs builds some libraries from Git.
    """
    is_on_jsdelivr = _is_at(urlsplit(wanted.url).hostname or "", "jsdelivr.net")
    return wanted.is_on_unpkg or (is_on_jsdelivr and bool(re.fullmatch(_EXACT, wanted.version)))


def _is_at(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
