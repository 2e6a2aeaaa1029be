"""The parts of the OCI image format that the drivers read."""

from pydantic import BaseModel, Field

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
