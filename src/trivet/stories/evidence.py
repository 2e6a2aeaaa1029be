"""A run's evidence: its screenshots, its manifest, and their folder, which is replaced whole."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import BrowserContext, Page, TimeoutError, expect
from pydantic import BaseModel, Field, ValidationError

from trivet.checks.screenshots import stable_capture
from trivet.config import fixed, stories
from trivet.config.stories import ID_PATTERN
from trivet.errors import ConfigError

MANIFEST = "manifest.json"
ASSETS = "assets"
_ID = f"^{ID_PATTERN}$"
_NETWORK_IDLE_TIMEOUT_MS = 5_000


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


def capture_url(
    context: BrowserContext,
    url: str,
    capture: stories.Capture,
    viewports: Mapping[str, fixed.Viewport],
) -> Iterator[tuple[str, bytes]]:
    """Load the URL in a new page for each viewport, as a visitor with that window size would."""
    for name in dict.fromkeys(capture.viewports):
        with context.new_page() as page:
            _resize(page, viewports[name])
            response = page.goto(url)
            if response and response.status >= 400:
                raise AssertionError(f"{url} responded with status {response.status}.")
            if not capture.wait_for:
                # A page that keeps a request open never becomes idle, so capture it as it is.
                with suppress(TimeoutError):
                    page.wait_for_load_state("networkidle", timeout=_NETWORK_IDLE_TIMEOUT_MS)
            yield name, _screenshot(page, capture)


def capture_page(
    page: Page, capture: stories.Capture, viewports: Mapping[str, fixed.Viewport]
) -> Iterator[tuple[str, bytes]]:
    before = page.viewport_size
    for name in dict.fromkeys(capture.viewports):
        _resize(page, viewports[name])
        yield name, _screenshot(page, capture)
    if before:
        page.set_viewport_size(before)


def _resize(page: Page, viewport: fixed.Viewport) -> None:
    page.set_viewport_size({"width": viewport.width, "height": viewport.height})


def _screenshot(page: Page, capture: stories.Capture) -> bytes:
    if capture.wait_for:
        expect(page.locator(capture.wait_for).first).to_be_visible()
    mask = [page.locator(selector) for selector in capture.mask]
    return stable_capture(page, mask=mask, full_page=capture.full_page)


def check_replaceable(folder: Path) -> None:
    """Raise ConfigError if publishing to the folder would delete a file that is not evidence."""
    manifest = folder / MANIFEST
    listed = set()
    advice = "Move it, or give the evidence a folder of its own."
    nearest_existing = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest_existing.is_dir():
        raise ConfigError(f"{nearest_existing} is not a folder.")
    if manifest.exists():
        try:
            captures = Manifest.model_validate_json(manifest.read_text("utf-8-sig")).captures
        except (ValidationError, OSError, UnicodeDecodeError):
            raise ConfigError(f"{manifest} is not an evidence manifest. {advice}") from None
        listed = {folder / image.path for capture in captures for image in capture.images}
    assets = folder / ASSETS
    replaced = sorted(assets.glob("[!.]*"))
    if assets.exists() and not assets.is_dir():
        replaced = [assets]
    for path in replaced:
        if path not in listed:
            raise ConfigError(f"{path} is not evidence, and would be removed. {advice}")


def publish(folder: Path, manifest: Manifest, images: Mapping[str, bytes]) -> None:
    check_replaceable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=folder) as name, ExitStack() as undo:
        staging = Path(name)
        (staging / ASSETS).mkdir()
        for path, content in images.items():
            (staging / path).write_bytes(content)
        (staging / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")

        def move(source: Path, target: Path) -> None:
            source.rename(target)
            undo.callback(os.rename, target, source)

        if (folder / ASSETS).exists():
            for hidden in list((folder / ASSETS).glob(".*")):  # such as .gitkeep
                move(hidden, staging / ASSETS / hidden.name)
            move(folder / ASSETS, staging / "replaced")
        move(staging / ASSETS, folder / ASSETS)
        (staging / MANIFEST).replace(folder / MANIFEST)
        undo.pop_all()
