"""Finds a screenshot's baseline, compares the two, and updates the baseline on request."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from trivet.config.fixed import ScreenshotSettings
from trivet.findings import Code, Finding
from trivet.support.files import write_file

if TYPE_CHECKING:
    from trivet.checks.image_diff import Difference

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
        if self.file.exists():
            return []
        builds = builds_in(self.folder)
        if self.build in builds:
            return []
        return [build for build in builds if (self.folder / build / self.key).exists()]

    def update(self, actual: bytes, tolerance: float) -> bool:
        """Write the baseline unless it still matches, and return whether it was written."""
        self._delete_failure_images()
        with suppress(OSError):
            if not self._difference(actual, tolerance):
                return False
        write_file(self.file, actual)
        return True

    def check(self, actual: bytes, tolerance: float) -> Finding | None:
        self._delete_failure_images()
        if not self.file.exists():
            return self._missing(self._save_failure_images(actual=actual))
        expected = self.file.read_bytes()
        try:
            difference = self._difference(actual, tolerance)
        except OSError:
            message = f"The baseline {self.file} is not a valid PNG image."
            return Finding(code=Code.SCREENSHOT_UNREADABLE, message=message)
        if not difference:
            return None
        marked = difference.image()
        saved = self._save_failure_images(expected=expected, actual=actual, difference=marked)
        problem = difference.describe_beyond(tolerance)
        message = f"{self.key} differs from its baseline: {problem}.{saved}"
        return Finding(code=Code.SCREENSHOT_DIFFERS, message=message)

    def differs(self, actual: bytes, tolerance: float) -> bool:
        """Whether the baseline can be read and is unlike `actual`."""
        with suppress(OSError):
            return self._difference(actual, tolerance) is not None
        return False

    def _difference(self, actual: bytes, tolerance: float) -> "Difference | None":
        """Return None if the images match. Raise OSError if the baseline cannot be read."""
        expected = self.file.read_bytes()
        if expected == actual:
            return None
        from trivet.checks.image_diff import compare

        difference = compare(expected, actual, self.settings.threshold)
        return difference if difference.describe_beyond(tolerance) else None

    def _missing(self, saved: str) -> Finding:
        others = ", ".join(self.other_builds())
        if others:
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
            write_file(file, image)
            self.attach(kind, file)
        return "".join(f"\n  {kind}: {self._failure_file(kind)}" for kind in images)
