"""One file of an npm package, as a CDN's URL names it."""

import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

_MINIFIED = re.compile(r"\.min(\.(?:m?js|css|svg))$")
_MINIFIABLE = re.compile(r"(?<!\.min)(\.(?:js|css))$")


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
        return name if self.is_on_unpkg else _MINIFIABLE.sub(r".min\1", name)

    def find_in(self, folder: Path, *, is_complete: bool) -> Path | None:
        """Return the file. In a complete package, that may be the source of a generated one."""
        names = [name := self.name_in(folder)]
        if is_complete and self.is_on_unpkg:
            names += [f"{name}.js", f"{name}/index.js"]
        elif is_complete:
            names.append(_MINIFIED.sub(r"\1", name))
        return next((folder / name for name in names if (folder / name).is_file()), None)
