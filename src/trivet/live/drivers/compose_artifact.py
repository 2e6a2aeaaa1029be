"""Downloads a published Compose file from an OCI registry, and verifies its pinned digest."""

import base64
import json
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Self

import httpx
from pydantic import ValidationError

from trivet.config.containers import Artifact
from trivet.errors import SetupError
from trivet.live.drivers.oci import MAX_DOCUMENT_BYTES, Manifest
from trivet.live.drivers.stack import Stack
from trivet.support.http_client import new_client

# A registry hides a manifest of a type that is not listed, and then its refusal would say less.
_ACCEPT = (
    "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json"
)
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?")
_HUB, _HUB_API, _HUB_LOGIN = "docker.io", "registry-1.docker.io", "https://index.docker.io/v1/"

PROJECT_TYPE = "application/vnd.docker.compose.project"
CONFIG_TYPE = "application/vnd.docker.compose.config.empty.v1+json"
FILE_TYPE = "application/vnd.docker.compose.file+yaml"
ENV_FILE_TYPE = "application/vnd.docker.compose.envfile"


class Registry:
    def __init__(self, artifact: Artifact, environment: Mapping[str, str]) -> None:
        self._artifact, self._environment = artifact, environment
        self._is_local = bool(_LOOPBACK.fullmatch(artifact.registry))
        host = _HUB_API if artifact.registry == _HUB else artifact.registry
        self._url = f"{'http' if self._is_local else 'https'}://{host}/v2/{artifact.repository}"
        self._headers = {"Accept": _ACCEPT}
        # httpx drops the Authorization header when a redirect leaves the registry.
        self._client = new_client(follow_redirects=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def get(self, path: str) -> bytes:
        try:
            return self._get(path)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self._error(f"{type(error).__name__}: {error}") from None

    def _get(self, path: str) -> bytes:
        with self._client.stream("GET", f"{self._url}/{path}", headers=self._headers) as response:
            may_sign_in = "Authorization" not in self._headers and not response.history
            if response.status_code == 401 and may_sign_in:
                challenge = response.headers.get("WWW-Authenticate", "")
                self._headers["Authorization"] = self._authorization(challenge)
                return self._get(path)
            self._require_success(response.status_code)
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_DOCUMENT_BYTES:
                    raise self._error(f"{path} is larger than the limit of 4 MiB")
            return bytes(content)

    def _authorization(self, challenge: str) -> str:
        login = stored_login(self._artifact.registry, self._environment)
        basic = {}
        if login:
            basic["Authorization"] = f"Basic {login}"
        if not challenge.lower().startswith("bearer"):
            if not login:
                self._require_success(401)
            return basic["Authorization"]
        parameters = dict(re.findall(r'(\w+)="([^"]*)"', challenge))
        realm = httpx.URL(parameters.pop("realm", ""))
        is_local = self._is_local and _LOOPBACK.fullmatch(realm.netloc.decode())
        if realm.scheme != "https" and not is_local:
            raise self._error(f"the registry's token service, '{realm}', does not use https")
        response = self._client.get(realm.copy_merge_params(parameters), headers=basic)
        self._require_success(response.status_code)
        try:
            tokens = response.json()
            return f"Bearer {tokens.get('token') or tokens['access_token']}"
        except (ValueError, KeyError, AttributeError):
            raise self._error("the registry's token service sent no token") from None

    def _require_success(self, status: int) -> None:
        reason = f"the registry responded with HTTP {status}"
        if status in (401, 403):
            raise self._error(f"{reason}. Run `docker login {self._artifact.registry}`")
        if status != 200:
            raise self._error(reason)

    def _error(self, reason: str) -> SetupError:
        return SetupError(f"Cannot download {self._artifact}: {reason}.")


def stored_login(registry: str, environment: Mapping[str, str]) -> str | None:
    """Return `user:password` in Base64, from Docker's settings or its credential helper."""
    file = Path(environment.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    key = _HUB_LOGIN if registry == _HUB else registry
    try:
        if not file.exists():
            return None
        config = json.loads(file.read_bytes())
        helper = config.get("credHelpers", {}).get(key) or config.get("credsStore")
        if not helper:
            # Docker also accepts a URL in place of the host, and other tools write one.
            auths = config.get("auths", {})
            by_host = {url.split("//")[-1].split("/")[0]: each for url, each in auths.items()}
            return (auths.get(key) or by_host.get(key, {})).get("auth") or None
        name = f"docker-credential-{helper}"
        program = shutil.which(name, path=environment["PATH"]) or name
        result = subprocess.run(
            [program, "get"], input=key.encode(), env=environment, capture_output=True, timeout=60
        )
        if result.returncode:  # it has nothing for this registry
            return None
        found = json.loads(result.stdout)
        return base64.b64encode(f"{found['Username']}:{found['Secret']}".encode()).decode()
    except (OSError, ValueError, KeyError, AttributeError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"Cannot read the login for {registry} from {file}: {error}") from None


def download(artifact: Artifact, stack: Stack) -> Path:
    with Registry(artifact, stack.command().environment()) as registry:
        files = verified_files(artifact, registry.get)
    folder = stack.folder / artifact.digest.removeprefix("sha256:")
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder / "compose.yaml"


def verified_files(artifact: Artifact, get: Callable[[str], bytes]) -> dict[str, bytes]:
    """Return `compose.yaml` and any env files. `get` reads a path below the repository."""

    def refusal(reason: str) -> SetupError:
        return SetupError(f"{artifact} was refused: {reason}.")

    def read(kind: str, digest: str) -> bytes:
        content = get(f"{kind}/{digest}")
        actual = f"sha256:{sha256(content).hexdigest()}"
        if actual != digest:
            raise refusal(f"what the registry sent for {digest} has the digest {actual}")
        return content

    try:
        manifest = Manifest.model_validate_json(read("manifests", artifact.digest))
    except ValidationError:
        raise refusal("it is not an OCI manifest") from None
    # For a registry that knows only OCI 1.0, `compose publish` marks the configuration instead.
    is_marked = manifest.config is not None and manifest.config.mediaType == CONFIG_TYPE
    if manifest.artifactType != PROJECT_TYPE and (manifest.artifactType or not is_marked):
        actual = repr(manifest.artifactType) if manifest.artifactType else "missing"
        raise refusal(f"its artifactType is {actual}, and must be '{PROJECT_TYPE}'")
    count = [layer.mediaType for layer in manifest.layers].count(FILE_TYPE)
    if count != 1:
        raise refusal(f"it has {count} layers of the type '{FILE_TYPE}', and must have exactly one")
    files = {}
    for layer in manifest.layers:
        if layer.mediaType == FILE_TYPE:
            name = "compose.yaml"
        elif layer.mediaType == ENV_FILE_TYPE:
            name = layer.annotations.get("com.docker.compose.envfile", "")
            if not re.fullmatch(r"[\w.-]{0,200}\.env", name):
                raise refusal(f"it has an env file with the unexpected name {name!r}")
        else:
            raise refusal(f"it has a layer of the unexpected type {layer.mediaType!r}")
        files[name] = read("blobs", layer.digest)
    return files
