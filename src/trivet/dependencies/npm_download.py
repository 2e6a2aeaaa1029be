"""Downloads a published package into a folder, with npm or from the URL that a site uses."""

import json
import posixpath
import re
import subprocess
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

_TIMEOUT = 300
_IMPORT = re.compile(r"""(?:from|import)\s*\(?\s*["'](\.\.?/[\w./-]+\.m?js)["']""")


@dataclass(frozen=True)
class PackageFile:
    """One file of a published package. `version` is as the site spelled it: `11`, `latest`."""

    package: str
    version: str
    file: str
    url: str

    @property
    def spec(self) -> str:
        return f"{self.package}@{self.version}"


class Unavailable(Exception):
    """A download failed. The message says why."""


def with_npm(npm: str, wanted: PackageFile, folder: Path) -> str:
    """Unpack the package's scripts, and return the version. npm honours the user's registry."""
    with tempfile.TemporaryDirectory() as temporary:
        command = [npm, "pack", wanted.spec, "--json", "--ignore-scripts"]
        try:
            done = subprocess.run(
                [*command, "--pack-destination", temporary],
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(str(error)) from None
        archives = list(Path(temporary).glob("*.tgz"))
        if done.returncode or not archives:
            reason = " ".join(done.stderr.strip().splitlines()[:3])
            raise Unavailable(f"`npm pack {wanted.spec}` failed: {reason}")
        with tarfile.open(archives[0], "r|gz") as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                is_needed = name == "package.json" or name.endswith((".js", ".mjs"))
                if is_needed and (content := archive.extractfile(member)):
                    _save(folder, name, content.read())
    return str(json.loads((folder / "package.json").read_bytes())["version"])


def from_url(wanted: PackageFile, folder: Path) -> str:
    """Download the file and each module that it imports, and return the version."""
    import httpx  # slow to import, and rarely needed

    def fetch(name: str, url: str) -> httpx.Response:
        response = client.get(url).raise_for_status()
        if "html" in response.headers.get("content-type", ""):
            raise Unavailable(f"{url} responded with a web page, not a script")
        _save(folder, name, response.content)
        return response

    try:
        with (
            httpx.Client(follow_redirects=True, timeout=60) as client,
            ThreadPoolExecutor(8) as pool,
        ):
            entry = fetch(wanted.file, wanted.url)
            seen, fetched = {wanted.file}, {wanted.file: entry}
            while wanted.file.endswith(".mjs") and fetched:
                imports = {
                    name: urljoin(str(response.url), relative)
                    for importer, response in fetched.items()
                    for relative in _IMPORT.findall(response.text)
                    if (name := posixpath.normpath(f"{importer}/../{relative}")) not in seen
                }
                seen |= imports.keys()
                responses = pool.map(fetch, imports, imports.values())
                fetched = dict(zip(imports, responses, strict=True))
    except httpx.HTTPError as error:
        reason = str(error).partition("\n")[0]
        raise Unavailable(f"{wanted.url} could not be downloaded: {reason}") from None
    # For a range, jsDelivr names the version in a header and unpkg redirects to it.
    in_url = re.search(rf"/{re.escape(wanted.package)}@([^/]+)", entry.url.path)
    return str(entry.headers.get("x-jsd-version") or (in_url[1] if in_url else wanted.version))


def _save(folder: Path, name: str, content: bytes) -> None:
    file = (folder / name).resolve()
    if not file.is_relative_to(folder.resolve()):
        raise Unavailable(f"it contains a file outside its own folder: {name}")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
