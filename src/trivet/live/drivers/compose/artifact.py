"""Downloads a published Compose file, and verifies it against the digest that the user pinned."""

import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from pydantic import ValidationError

from trivet.config.containers import Artifact
from trivet.errors import SetupError
from trivet.live.drivers.compose.registry import Registry
from trivet.live.drivers.oci import Manifest
from trivet.live.drivers.stack import Stack

PROJECT_TYPE = "application/vnd.docker.compose.project"
FILE_TYPE = "application/vnd.docker.compose.file+yaml"
ENV_FILE_TYPE = "application/vnd.docker.compose.envfile"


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
        if (actual := f"sha256:{sha256(content).hexdigest()}") != digest:
            raise refusal(f"what the registry sent for {digest} has the digest {actual}")
        return content

    try:
        manifest = Manifest.model_validate_json(read("manifests", artifact.digest))
    except ValidationError:
        raise refusal("it is not an OCI manifest") from None
    if manifest.artifactType != PROJECT_TYPE:
        actual = repr(manifest.artifactType) if manifest.artifactType else "missing"
        raise refusal(f"its artifactType is {actual}, and must be '{PROJECT_TYPE}'")
    if (count := [layer.mediaType for layer in manifest.layers].count(FILE_TYPE)) != 1:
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
