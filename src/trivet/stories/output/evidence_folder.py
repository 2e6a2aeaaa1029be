"""Replaces the evidence in a folder. If any part of that fails, the old evidence stays."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from pydantic import ValidationError

from trivet.errors import ConfigError
from trivet.files import git_output
from trivet.stories.output.evidence_manifest import Manifest

MANIFEST, ASSETS = "manifest.json", "assets"


def check_replaceable(folder: Path) -> None:
    """Raise ConfigError if publishing to the folder would delete a file that is not evidence."""
    manifest, listed = folder / MANIFEST, set()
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
    for path in sorted(assets.glob("[!.]*")) if assets.is_dir() else filter(Path.exists, [assets]):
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
            move(folder / ASSETS, staging / "replaced")
        move(staging / ASSETS, folder / ASSETS)
        (staging / MANIFEST).replace(folder / MANIFEST)
        undo.pop_all()


def commit_of(root: Path) -> str | None:
    return git_output(root, "rev-parse", "--verify", "HEAD").decode().strip() or None
