"""The evidence's `manifest.json`. Its JSON Schema is made from these models."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from trivet.config.stories import ID_PATTERN

_ID = f"^{ID_PATTERN}$"


class Viewport(BaseModel, extra="forbid"):
    name: str
    width: int = Field(gt=0, description="The width in CSS pixels.")
    height: int = Field(gt=0, description="The height in CSS pixels. An image may be taller.")


class Image(BaseModel, extra="forbid"):
    path: str = Field(pattern=r"^assets/[^/]+$", description="Relative to the manifest's folder.")
    media_type: Literal["image/png"]
    sha256: str = Field(pattern="^[0-9a-f]{64}$", description="The file's hexadecimal digest.")
    size: int = Field(gt=0, description="The file's size in bytes.")
    viewport: Viewport
    browser: str = Field(description="Playwright's name for the browser, such as `chromium`.")


class Capture(BaseModel, extra="forbid"):
    id: str = Field(pattern=_ID)
    story: str = Field(pattern=_ID, description="The id of the Feature.")
    rule: str = Field(pattern=_ID, description="The id of the Rule.")
    case: str = Field(pattern=_ID, description="The id of the Scenario or the Outline's row.")
    steps: list[str] = Field(description="The case's steps with their keywords, in order.")
    images: list[Image] = Field(min_length=1, description="The screenshots, sorted by path.")


class Manifest(BaseModel, extra="forbid", title="Trivet evidence"):
    """What one passing run of the stories captured."""

    version: Literal[1]
    commit: str | None = Field(description="Git's HEAD during the run, or null if there was none.")
    captures: list[Capture] = Field(description="The captures, sorted by id.")


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **Manifest.model_json_schema()}
