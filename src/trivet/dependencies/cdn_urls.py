"""Works out which file of which npm package a CDN serves at a URL."""

import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

URL_WORDS = ("unpkg.com", "/npm/", "/ajax/libs/", "cdn.plot.ly", "code.jquery.com")
"""Every URL that `package_file_at` knows contains one of these."""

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
# Where a library was on npm before each (major, minor) version. None means that it was not there.
_EARLIER_LAYOUTS: dict[str, dict[tuple[int, int], tuple[str, str] | None]] = {
    "@fortawesome/fontawesome-free": {(5, 0): ("font-awesome", ""), (5, 1): None},
    "@highlightjs/cdn-assets": {(10, 0): None},
    "bootstrap": {(3, 1): None},
    "chart.js": {(2, 0): ("chart.js", "")},
    "d3": {(4, 0): ("d3", ""), (5, 0): ("d3", "build/")},
    "jquery": {
        (1, 9): None,
        (1, 10): ("jquery", ""),
        (1, 11): None,
        (2, 0): ("jquery", "dist/"),
        (2, 1): None,
    },
    "lodash": {(4, 0): None},
    "react": {(16, 0): ("react", "dist/")},
    "react-dom": {(16, 0): ("react-dom", "dist/")},
    "select2": {(4, 0): ("select2", "")},
    "vega": {(3, 0): ("vega", "")},
    "vega-embed": {(3, 0): ("vega-embed", "")},
    "vega-lite": {(2, 0): ("vega-lite", "")},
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
        if (self.file and not self.is_on_unpkg) or not (folder / "package.json").is_file():
            return self.file
        about = json.loads((folder / "package.json").read_bytes())
        if self.is_on_unpkg:
            return _first_name(*self._choices_on_unpkg(about), self.file)
        name = _first_name(about.get("jsdelivr"), about.get("browser"), about.get("main"))
        return _MINIFIABLE.sub(r".min\1", name)

    def _choices_on_unpkg(self, about: dict[str, Any]) -> list[object]:
        """unpkg looks up a file in `exports` too, and reads `browser` only on request."""
        query = parse_qs(urlsplit(self.url).query, keep_blank_values=True)
        conditions = ",".join(query.get("conditions", ["unpkg,default"])).split(",")
        exported = _exported(about.get("exports"), self.file, conditions)
        if self.file:
            return [exported]
        choices = []
        if "browser" in query:
            choices.append(about.get("browser"))
        if "conditions" not in query:
            choices.append(about.get("unpkg"))
        return [*choices, exported, about.get("main")]

    def find_in(self, folder: Path, *, is_complete: bool) -> Path | None:
        """Return the file. In a complete package, that may be the source of a generated one."""
        name = self.name_in(folder)
        names = [name]
        if is_complete and self.is_on_unpkg:
            names += [f"{name}.js", f"{name}/index.js"]
        elif is_complete:
            names.append(_MINIFIED.sub(r"\1", name))
        found = next((folder / name for name in names if (folder / name).is_file()), None)
        if found or not (is_complete and self.is_on_unpkg):
            return found
        # unpkg does not mind the case of letters.
        by_name = {file.relative_to(folder).as_posix().lower(): file for file in folder.rglob("*")}
        found = by_name.get(name.lower())
        return found if found and found.is_file() else None


def _first_name(*choices: object) -> str:
    name = next((each for each in choices if each and isinstance(each, str)), "index.js")
    return posixpath.normpath(f"/{name}").lstrip("/")


def _exported(exports: object, file: str, conditions: list[str]) -> str | None:
    """Return what a package's `exports` gives for a file, or for "". unpkg expands no `*`."""
    if isinstance(exports, str) and not file:
        return exports
    if not isinstance(exports, dict):
        return None
    for key, value in exports.items():
        if key.startswith(".") and key[1:].lstrip("/") == file:
            return _exported(value, "", conditions)
        if key in conditions:
            found = _exported(value, file, conditions)
            if found:
                return found
    return None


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
    if package == "echarts" and match["file"].startswith(("i18n/", "theme/", "ssr/")):
        folder = ""
    return _in_layout(package, folder, match["version"], match["file"], url)


def _in_layout(package: str, folder: str, version: str, file: str, url: str) -> PackageFile | None:
    """Return the file where this version has it, given where the newest version does."""
    major, minor = map(int, version.split(".")[:2])
    earlier = _EARLIER_LAYOUTS.get(package, {})
    layout = next((earlier[end] for end in earlier if (major, minor) < end), (package, folder))
    if not layout:
        return None
    package, folder = layout
    return PackageFile(package, version, folder + file, url)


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
    return _in_layout("jquery", "dist/", match["version"], f"jquery{match['build']}", url)


def is_plain_copy(wanted: PackageFile) -> bool:
    """Whether the CDN has only the package's files, so that one which it lacks is a real 404.

    For a range, jsDelivr falls back to older versions. cdnjs builds some libraries from Git.
    """
    is_on_jsdelivr = _is_at(urlsplit(wanted.url).hostname or "", "jsdelivr.net")
    return wanted.is_on_unpkg or (is_on_jsdelivr and bool(re.fullmatch(_EXACT, wanted.version)))


def _is_at(host: str, domain: str) -> bool:
    return f".{host}".endswith(f".{domain}")
