"""The settings of the drivers `compose` and `kind`."""

import re
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field

from trivet.config.base import Section, matching

_ARTIFACT = re.compile(
    r"(?i:oci)://(?P<registry>[^/@\s]+)/(?P<repository>[a-z0-9][a-z0-9._/-]*)"
    r"(?::\w[\w.-]*)?(?:@(?P<digest>.*))?"
)


class Artifact(NamedTuple):
    """The address of a Compose file that was published to a registry."""

    registry: str
    repository: str
    digest: str

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Return None for a path, and raise ValueError for an address that is not pinned."""
        if not text.lower().startswith("oci:"):
            return None
        form = "oci://REGISTRY/REPOSITORY@sha256:DIGEST"
        match = _ARTIFACT.fullmatch(text)
        if not match:
            raise ValueError(f"write {text!r} as {form}.")
        if match["digest"] is None:
            raise ValueError(f"{text!r} has no digest, and a tag can move. Write it as {form}.")
        digest = match["digest"].lower()
        if not re.fullmatch("sha256:[0-9a-f]{64}", digest):
            raise ValueError(f"the digest of {text!r} must be 'sha256:' and 64 hex digits.")
        return cls(match["registry"].lower(), match["repository"], digest)

    def __str__(self) -> str:
        return f"oci://{self.registry}/{self.repository}@{self.digest}"


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _compose_file(text: str) -> str:
    if "{" not in text:  # otherwise it is checked once its placeholders have values
        Artifact.parse(text)
    return text


_tagged = matching(
    r"[^@\s-][^@\s]*:[^@\s:/]+", "{text} must be an image's name and tag, such as 'shop:test'."
)
Text = Annotated[str, Field(min_length=1)]
Port = Annotated[int, Field(ge=1, le=65535)]


class ComposeSettings(Section):
    file: Annotated[
        tuple[Annotated[Text, AfterValidator(_compose_file)], ...], BeforeValidator(_as_list)
    ] = Field(
        (),
        description="One or more Compose files, each a path or `oci://…@sha256:…`. "
        "By default, Compose looks for `compose.yaml`.",
    )
    service: Text | None = Field(
        None, description="The service that tests open, if more than one publishes a port."
    )
    port: Port | None = Field(
        None, description="Its port inside the container, if it publishes more than one."
    )


class ClusterSettings(Section):
    manifests: Annotated[tuple[Text, ...], BeforeValidator(_as_list)] = Field(
        (), description="Files, folders or kustomizations. Each is ready before the next applies."
    )
    images: Annotated[
        tuple[Annotated[str, AfterValidator(_tagged)], ...], BeforeValidator(_as_list)
    ] = Field((), description="Local images to load onto the cluster's nodes.")
    service: Text | None = Field(
        None, description="The Service that tests open, if the manifests have more than one."
    )
    port: Port | None = Field(None, description="The Service's port, if it has more than one.")
    name: Text | None = Field(
        None, description="An existing kind cluster to use. By default, the run creates its own."
    )
    config: Text | None = Field(None, description="kind's own settings file, for a new cluster.")
