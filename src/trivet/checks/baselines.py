"""Finds a screenshot's baseline, compares the two, and updates the baseline on request."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from trivet.config.fixed import ScreenshotSettings
from trivet.findings import Code, Finding

_LONGEST_NAME = 120
_KINDS = ("expected", "actual", "difference")
_PATCH = re.compile(r"(chromium(?:-shell)?-\d+|(?:firefox|webkit)-\d+\.\d+)[.\d]*")


def file_name(name: str) -> str:
    """Return a portable file name. A hash keeps names distinct if characters had to be dropped."""
    safe = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:_LONGEST_NAME]
    if safe == name.replace(" ", "-"):
        return f"{safe}.png"
    return f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}.png".lstrip("-")


def builds_in(folder: Path) -> list[str]:
    return sorted(build.name for build in folder.glob("*/") if any(build.rglob("*.png")))


def folder_for(build: str, existing: list[str]) -> str:
    """Name the folder of a build's baselines, which the browser's patch releases share.

    A folder that is named after one patch release also serves the others, unless they have theirs.
    """
    shared = _PATCH.sub(r"\1", build)
    patches = [name for name in existing if _PATCH.sub(r"\1", name) == shared]
    patches.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    return next((name for name in (build, shared, *reversed(patches)) if name in existing), shared)


@dataclass(frozen=True)
class Baseline:
    folder: Path
    build: str
    key: Path
    """Its path below the build's folder, which is the same for every build."""
    failures: Path
    settings: ScreenshotSettings
    attach: Callable[[str, Path], None]

    @property
    def file(self) -> Path:
        return self.folder / self.build / self.key

    def other_builds(self) -> list[str]:
        """Return the other builds that have this baseline, if this build has no baselines."""
        if self.file.exists() or self.build in (builds := builds_in(self.folder)):
            return []
        return [build for build in builds if (self.folder / build / self.key).exists()]

    def update(self, actual: bytes, tolerance: float) -> bool:
        """Write the baseline unless it still matches, and return whether it was written."""
        self._delete_failure_images()
        if self._matches(actual, tolerance):
            return False
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(actual)
        return True

    def check(self, actual: bytes, tolerance: float) -> Finding | None:
        from trivet.checks.image_diff import compare

        self._delete_failure_images()
        if not self.file.exists():
            return self._missing(self._save_failure_images(actual=actual))
        if (expected := self.file.read_bytes()) == actual:
            return None
        try:
            diff = compare(expected, actual, self.settings.threshold)
        except OSError:
            message = f"The baseline {self.file} is not a valid PNG image."
            return Finding(code=Code.SCREENSHOT_UNREADABLE, message=message)
        if not (problem := diff.describe_beyond(tolerance)):
            return None
        saved = self._save_failure_images(expected=expected, actual=actual, difference=diff.image())
        message = f"{self.key} differs from its baseline: {problem}.{saved}"
        return Finding(code=Code.SCREENSHOT_DIFFERS, message=message)

    def differs(self, actual: bytes, tolerance: float) -> bool:
        """Whether the baseline can be read and is unlike `actual`."""
        return self._matches(actual, tolerance) is False

    def _matches(self, actual: bytes, tolerance: float) -> bool | None:
        """Return None if the baseline is missing or unreadable."""
        from trivet.checks.image_diff import compare

        try:
            if (expected := self.file.read_bytes()) == actual:
                return True
            diff = compare(expected, actual, self.settings.threshold)
        except OSError:
            return None
        return not diff.describe_beyond(tolerance)

    def _missing(self, saved: str) -> Finding:
        if others := ", ".join(self.other_builds()):
            message = (
                f"{self.key} has a baseline for {others}, but this platform and browser build "
                f"is {self.build}, which renders pages differently.{saved}"
            )
            return Finding(code=Code.SCREENSHOT_OTHER_BUILD, message=message)
        message = f"There is no baseline {self.file}.{saved}"
        return Finding(code=Code.SCREENSHOT_MISSING, message=message)

    def _failure_file(self, kind: str) -> Path:
        return self.failures / self.key.with_suffix(f".{kind}.png")

    def _delete_failure_images(self) -> None:
        for kind in _KINDS:
            self._failure_file(kind).unlink(missing_ok=True)

    def _save_failure_images(self, **images: bytes) -> str:
        for kind, image in images.items():
            file = self._failure_file(kind)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(image)
            self.attach(kind, file)
        return "".join(f"\n  {kind}: {self._failure_file(kind)}" for kind in images)
