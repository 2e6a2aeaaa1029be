"""The parts of the OCI image format that the drivers read, and the check of a saved image."""

import hashlib
import tarfile
from io import BufferedReader
from pathlib import Path
from typing import cast

from pydantic import BaseModel, Field, ValidationError

from trivet.errors import SetupError

MAX_DOCUMENT_BYTES = 4 * 1024 * 1024


class Platform(BaseModel):
    os: str = "unknown"
    architecture: str = "unknown"

    def __str__(self) -> str:
        return f"{self.os}/{self.architecture}"


class Descriptor(BaseModel):
    mediaType: str
    digest: str = Field(pattern="^sha256:[0-9a-f]{64}$")
    size: int
    platform: Platform | None = None
    annotations: dict[str, str] = {}


class Manifest(BaseModel):
    """An index, which has `manifests`, or an image manifest, which has the other fields."""

    artifactType: str | None = None
    manifests: list[Descriptor] = []
    config: Descriptor | None = None
    layers: list[Descriptor] = []


def verified_image_id(file: Path, image: str, platform: str) -> str:
    """Return the digest of the image's configuration, which is its id on a node.

    The archive must hold all that its index names. kind imports every platform in it, and when one
    is absent its error is only "content digest not found".
    """
    try:
        with tarfile.open(file) as tar:
            archive = _Archive(tar)
            archive.walk(Manifest.model_validate_json(archive.read("index.json")), "the index")
        if platform not in archive.ids:
            found = ", ".join(sorted(archive.ids.keys() - {str(Platform())})) or "none"
            raise SetupError(f"it lacks the nodes' platform, {platform}. It has: {found}")
        return archive.ids[platform]
    except ValidationError as error:
        reason = f"it has an invalid manifest: {error.errors()[0]['msg']}"
    except (OSError, EOFError, tarfile.TarError, SetupError) as error:
        reason = str(error)
    raise SetupError(f"The saved archive of the image {image} cannot be loaded: {reason}.")


class _Archive:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self._members = {each.name.removeprefix("./"): each for each in tar if each.isfile()}
        self._verified: set[str] = set()
        self.ids: dict[str, str] = {}
        """The digest of each platform's configuration."""
        if "index.json" not in self._members:
            raise SetupError("it has no index.json, which Docker writes from version 25")

    def read(self, name: str) -> bytes:
        if self._members[name].size > MAX_DOCUMENT_BYTES:
            raise SetupError(f"its {name} is larger than the limit of 4 MiB")
        return self._open(name).read()

    def _open(self, name: str) -> BufferedReader:
        return cast(BufferedReader, self._tar.extractfile(self._members[name]))

    def walk(self, manifest: Manifest, owner: str) -> None:
        for child in manifest.manifests:
            if child.digest not in self._verified:
                name = f"the platform {child.platform}" if child.platform else "the image"
                content = self.read(self._verify(child, f"the manifest of {name}"))
                self.walk(Manifest.model_validate_json(content), name)
        if manifest.config:
            path = self._verify(manifest.config, f"the configuration of {owner}")
            platform = Platform.model_validate_json(self.read(path))
            self.ids.setdefault(str(platform), manifest.config.digest)
        for layer in manifest.layers:
            self._verify(layer, f"a layer of {owner}")

    def _verify(self, blob: Descriptor, role: str) -> str:
        name = "blobs/" + blob.digest.replace(":", "/")
        if name not in self._members:
            raise SetupError(f"it lacks {role}, {blob.digest}")
        if blob.digest not in self._verified:
            digest = f"sha256:{hashlib.file_digest(self._open(name), 'sha256').hexdigest()}"
            if digest != blob.digest or self._members[name].size != blob.size:
                raise SetupError(f"{role} does not match its size or its digest, {blob.digest}")
            self._verified.add(blob.digest)
        return name
