"""Checks Trivet's extras. Hints list an extra's packages, because Trivet is not on PyPI."""

from importlib import metadata
from typing import TYPE_CHECKING

from trivet.dependencies.install_command import DISTRIBUTION, install_line
from trivet.errors import SetupError

if TYPE_CHECKING:
    from packaging.requirements import Requirement


def missing_packages(extra: str) -> list[str]:
    """Return the extra's requirements that are not installed, or have the wrong version."""
    from packaging.requirements import Requirement  # slow to import, and most runs need no extra

    declared = map(Requirement, metadata.requires(DISTRIBUTION) or ())
    return [
        f"{wanted.name}{wanted.specifier}"
        for wanted in declared
        if wanted.marker and wanted.marker.evaluate({"extra": extra}) and not _is_met(wanted)
    ]


def require_extra(extra: str) -> None:
    """Raise SetupError, with the command to install it, unless the extra is installed."""
    if requirements := missing_packages(extra):
        raise SetupError(
            f"This needs Trivet's extra '{extra}', which is not installed.\n"
            f"To install it: {install_line(requirements)}"
        )


def _is_met(wanted: "Requirement") -> bool:
    try:
        return wanted.specifier.contains(metadata.version(wanted.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False
