"""Trivet's extras. A line names an extra's own packages, since Trivet is on no index."""

from importlib import metadata

from packaging.requirements import Requirement

from trivet.dependencies.install_command import DISTRIBUTION, install_line
from trivet.errors import SetupError


def missing_packages(extra: str) -> list[str]:
    """The extra's requirements that are not installed, or are at a version that does not fit."""
    declared = map(Requirement, metadata.requires(DISTRIBUTION) or ())
    return [
        f"{wanted.name}{wanted.specifier}"
        for wanted in declared
        if wanted.marker and wanted.marker.evaluate({"extra": extra}) and not _is_met(wanted)
    ]


def require_extra(extra: str) -> None:
    """Call this before importing the extra's libraries, or where importing one has failed."""
    if requirements := missing_packages(extra):
        raise SetupError(
            f"This needs Trivet's extra '{extra}', which is not installed.\n"
            f"To install it: {install_line(requirements)}"
        )


def _is_met(wanted: Requirement) -> bool:
    try:
        return wanted.specifier.contains(metadata.version(wanted.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False
