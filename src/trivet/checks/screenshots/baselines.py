"""Where a test's baselines lie, and what becomes of a capture that is held against one."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from trivet.config.fixed import ScreenshotSettings
from trivet.findings import Code, Finding

_LONGEST_NAME = 120
_KINDS = ("expected", "actual", "difference")


def file_name(name: str) -> str:
    """Safe on any file system. Names that lose characters on the way still get different files."""
    safe = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:_LONGEST_NAME]
    if safe == name.replace(" ", "-"):
        return f"{safe}.png"
    return f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:8]}.png".lstrip("-")


def builds_in(folder: Path) -> list[str]:
    return sorted(build.name for build in folder.glob("*/") if any(build.rglob("*.png")))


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
        """Those that have this baseline, if this build has none at all."""
        if self.file.exists() or self.build in (builds := builds_in(self.folder)):
            return []
        return [build for build in builds if (self.folder / build / self.key).exists()]

    def update(self, actual: bytes, tolerance: float) -> bool:
        """A baseline that still holds is left alone, so that a commit shows only real changes."""
        self._forget_failure()
        if self.file.exists() and self._holds(actual, tolerance):
            return False
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(actual)
        return True

    def judge(self, actual: bytes, tolerance: float) -> Finding | None:
        from trivet.checks.screenshots.image_diff import compare

        self._forget_failure()
        if not self.file.exists():
            return self._missing(self._keep(actual=actual))
        if (expected := self.file.read_bytes()) == actual:
            return None
        try:
            difference = compare(expected, actual, self.settings.threshold)
        except OSError:
            message = f"The baseline {self.file} is not a valid PNG image."
            return Finding(code=Code.SCREENSHOT_UNREADABLE, message=message)
        if not (excess := difference.excess(tolerance)):
            return None
        kept = self._keep(expected=expected, actual=actual, difference=difference.picture())
        message = f"{self.key} differs from its baseline: {excess}.{kept}"
        return Finding(code=Code.SCREENSHOT_DIFFERS, message=message)

    def _holds(self, actual: bytes, tolerance: float) -> bool:
        from trivet.checks.screenshots.image_diff import compare

        try:
            difference = compare(self.file.read_bytes(), actual, self.settings.threshold)
        except OSError:
            return False
        return not difference.excess(tolerance)

    def _missing(self, kept: str) -> Finding:
        if others := self.other_builds():
            return Finding(
                code=Code.SCREENSHOT_OTHER_BUILD,
                message=f"{self.key} has a baseline for {', '.join(others)}, but this platform "
                f"and browser build is {self.build}, which draws differently.{kept}",
            )
        message = f"There is no baseline {self.file}.{kept}"
        return Finding(code=Code.SCREENSHOT_MISSING, message=message)

    def _failure_file(self, kind: str) -> Path:
        return self.failures / self.key.with_suffix(f".{kind}.png")

    def _forget_failure(self) -> None:
        for kind in _KINDS:
            self._failure_file(kind).unlink(missing_ok=True)

    def _keep(self, **images: bytes) -> str:
        for kind, image in images.items():
            file = self._failure_file(kind)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(image)
            self.attach(kind, file)
        return "".join(f"\n  {kind}: {self._failure_file(kind)}" for kind in images)
