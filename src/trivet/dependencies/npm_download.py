"""Downloads a published package with the user's npm settings: by npm, a registry or a CDN."""

import base64
import hashlib
import io
import json
import os
import posixpath
import re
import shutil
import ssl
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self
from urllib.parse import urljoin

from trivet.dependencies.cdn_urls import PackageFile
from trivet.support.connections import ProxyRules

if TYPE_CHECKING:
    import httpx

RELATIVE_IMPORT = re.compile(r"""(?:from|import)\s*\(?\s*["'](\.\.?/[\w./-]+\.m?js)["']""")
_PREFIX = "npm_config_"
_TIMEOUT = 300
# By default, npm takes over a minute to give up on a registry that it cannot reach.
_QUICK_RETRIES = ["--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"]
_NEVER_REQUESTED = (".map", ".ts", ".mts", ".cts")
_SHORT_LISTING = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"


class Unavailable(Exception):
    """A download failed. The message says why."""


def project_npmrc(project: Path) -> Path | None:
    files = (folder / ".npmrc" for folder in (project.absolute(), *project.absolute().parents))
    return next((file for file in files if file.is_file() and file.parent != Path.home()), None)


@dataclass(frozen=True, repr=False)
class NpmSettings:
    values: dict[str, str]

    @classmethod
    def of(cls, project: Path) -> Self:
        """As in npm, the environment overrides the project's file, which overrides the user's."""
        from_environment = {
            _key(name[len(_PREFIX) :]): value
            for name, value in os.environ.items()
            if name.lower().startswith(_PREFIX) and value
        }
        user = Path(from_environment.get("userconfig") or Path.home() / ".npmrc")
        return cls(_read(user) | _read(project_npmrc(project)) | from_environment)

    def registry_for(self, package: str) -> str | None:
        scope = package.partition("/")[0]
        url = self.values.get(f"{scope}:registry") or self.values.get("registry")
        if not url:
            return None
        return url.rstrip("/") + "/"

    def client(self) -> "httpx.Client":
        from trivet.support.http_client import new_client  # slow to import, and rarely needed

        cafile, proxy = self.values.get("cafile"), self.values.get("https-proxy")
        verify = ssl.create_default_context(cafile=cafile) if cafile else True
        proxies = ProxyRules.from_environment()
        if proxy:
            urls = dict.fromkeys(proxies.urls, (proxy, "npm's `https-proxy`"))
            exceptions = self.values.get("noproxy") or proxies.exceptions
            proxies = ProxyRules(urls, exceptions, includes_loopback=True)
        return new_client(verify=verify, proxies=proxies, follow_redirects=True, timeout=60)

    def authorization_for(self, url: str) -> dict[str, str]:
        """Return the header for the longest `//host/path/` that has credentials and holds `url`."""
        place = "//" + url.partition("://")[2]
        while "/" in place[2:]:
            place = place.rpartition("/")[0]
            for prefix in (f"{place}/:", f"{place}:"):
                own = {k.removeprefix(prefix): v for k, v in self.values.items() if prefix in k}
                if own.get("_authToken"):
                    return {"Authorization": f"Bearer {own['_authToken']}"}
                if own.get("username") and own.get("_password"):
                    pair = f"{own['username']}:".encode() + base64.b64decode(own["_password"])
                    own["_auth"] = base64.b64encode(pair).decode()
                if own.get("_auth"):
                    return {"Authorization": f"Basic {own['_auth']}"}
        return {}


def _key(name: str) -> str:
    if name.startswith("//"):
        return name
    return name.lower().replace("_", "-")


def _read(file: Path | None) -> dict[str, str]:
    if not file or not file.is_file():
        return {}
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    text = re.sub(r"\$\{(\w+)\??\}", lambda match: os.environ.get(match[1], ""), text)
    pairs = re.findall(r"(?m)^[ \t]*([^#;=\s]+)[ \t]*=[ \t]*(.*?)(?:[ \t]+[#;].*)?[ \t]*$", text)
    values = {key: value.strip("\"'") for key, value in pairs}
    if values.get("cafile"):
        values["cafile"] = str(file.parent / Path(values["cafile"]).expanduser())
    return values


def newest_in_range(wanted: str, versions: Iterable[str]) -> str | None:
    """Return the newest version that npm would take for the range."""
    import nodesemver  # slow to import, and a cached package needs none of it

    versions = list(versions)
    if wanted in versions:  # a CDN's files may be cached under a partial version, such as `11`
        return wanted
    valid = [version for version in versions if nodesemver.valid(version, loose=False)]
    newest: str | None = nodesemver.max_satisfying(valid, wanted)
    return newest


def with_npm(npm: str, wanted: PackageFile, folder: Path, project: Path) -> str:
    """Unpack the package, and return its version.

    npm runs in an empty project, since the `devEngines` of the user's own could refuse it.
    """
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary, "package.json").write_text("{}", encoding="utf-8")
        command = [npm, "pack", wanted.spec, "--json", "--ignore-scripts", *_QUICK_RETRIES]
        npmrc = project_npmrc(project)
        if npmrc:
            shutil.copyfile(npmrc, Path(temporary, ".npmrc"))
        environment = dict(os.environ)
        cafile = NpmSettings.of(project).values.get("cafile")
        if cafile:  # the copy's path to the certificates may be relative
            environment["npm_config_cafile"] = str(Path(cafile).absolute())
        try:
            done = subprocess.run(
                [*command, "--pack-destination", temporary],
                cwd=temporary,
                env=environment,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Unavailable(str(error)) from None
        archives = list(Path(temporary).glob("*.tgz"))
        if done.returncode or not archives:
            reason = " ".join(re.findall(r"(?m)^(?:npm \S+ )?(.+)", done.stderr)[:2]).rstrip(".")
            raise Unavailable(f"`npm pack {wanted.spec}` failed: {reason}")
        with archives[0].open("rb") as archive:
            return _unpack(archive, folder)


def from_registry(registry: str, settings: NpmSettings, wanted: PackageFile, folder: Path) -> str:
    """Do what `npm pack` does, over HTTP: unpack the package, and return its version."""
    import httpx  # slow to import, and rarely needed

    def fetch(url: str, accept: str) -> httpx.Response:
        response = client.get(url, headers={"Accept": accept, **settings.authorization_for(url)})
        if response.is_error:  # the URL may hold a password, so the message leaves it out
            raise Unavailable(f"the npm registry responded with {response.status_code}")
        return response

    try:
        with settings.client() as client:
            listing = fetch(registry + wanted.package.replace("/", "%2f"), _SHORT_LISTING).json()
            published = listing["versions"][_version_in(listing, wanted)]["dist"]
            content = fetch(published["tarball"], "*/*").content
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"the npm registry could not be reached: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise Unavailable("the npm registry did not respond with a list of versions") from None
    if not _has_published_hash(content, published):
        raise Unavailable("the download does not have the hash that the npm registry lists")
    return _unpack(io.BytesIO(content), folder)


def _version_in(listing: dict[str, Any], wanted: PackageFile) -> str:
    """Like npm, prefer the version tagged `latest` to a newer one in the range."""
    tags = listing.get("dist-tags", {})
    version = (
        tags.get(wanted.version)
        or newest_in_range(wanted.version, [tags.get("latest", "")])
        or newest_in_range(wanted.version, listing["versions"])
    )
    if not version:
        raise Unavailable(f"the npm registry has no version that matches {wanted.version}")
    return str(version)


def _has_published_hash(content: bytes, published: dict[str, str]) -> bool:
    listed = re.findall(r"(sha(?:512|384|256|1))-([\w+/=]+)", published.get("integrity", ""))
    if not listed:  # a package from before 2017 has only this
        return hashlib.sha1(content).hexdigest() == published.get("shasum")
    name, expected = max(listed)  # the strongest sorts last
    return bool(base64.b64encode(hashlib.new(name, content).digest()).decode() == expected)


def _unpack(packed: IO[bytes], folder: Path) -> str:
    try:
        with tarfile.open(fileobj=packed, mode="r|gz") as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                if member.isfile() and not name.endswith(_NEVER_REQUESTED):
                    content = archive.extractfile(member)
                    assert content
                    _save(folder, name, content.read())
        return str(json.loads((folder / "package.json").read_bytes())["version"])
    except (tarfile.TarError, ValueError, KeyError):
        raise Unavailable("the download is not an npm package") from None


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
        with NpmSettings({}).client() as client, ThreadPoolExecutor(8) as pool:
            if not wanted.file:
                fetch("package.json", wanted.url.partition("?")[0].rstrip("/") + "/package.json")
            first = wanted.name_in(folder)
            entry = fetch(first, wanted.url)
            seen, fetched = {first}, {first: entry}
            while first.endswith(".mjs") and fetched:
                imports = {}
                for importer, response in fetched.items():
                    for relative in RELATIVE_IMPORT.findall(response.text):
                        name = posixpath.normpath(f"{importer}/../{relative}")
                        if name not in seen:
                            imports[name] = urljoin(str(response.url), relative)
                seen |= imports.keys()
                responses = pool.map(fetch, imports, imports.values())
                fetched = dict(zip(imports, responses, strict=True))
    except httpx.HTTPError as error:
        reason = str(error).partition("\n")[0]
        raise Unavailable(f"{wanted.url} could not be downloaded: {reason}") from None
    # For a range, jsDelivr names the version in a header and unpkg redirects to it.
    in_url = re.search(rf"/{re.escape(wanted.package)}@([^/]+)", entry.url.path)
    version = in_url[1] if in_url else wanted.version
    return str(entry.headers.get("x-jsd-version") or version)


def _save(folder: Path, name: str, content: bytes) -> None:
    file = (folder / name).resolve()
    if not file.is_relative_to(folder.resolve()):
        raise Unavailable(f"it contains a file outside its own folder: {name}")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
