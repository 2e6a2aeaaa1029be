"""Checks Trivet's extras, and works out the command that installs a missing package."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Self

from trivet.errors import SetupError
from trivet.support import shell

if TYPE_CHECKING:
    from packaging.requirements import Requirement

DISTRIBUTION = "pytest-trivet"


@dataclass(frozen=True)
class Environment:
    python: str
    installer: str = "pip"
    is_throwaway: bool = False
    """Whether `uv run --with` or `uvx` made it in uv's cache, where nothing may be installed."""
    is_uv_project: bool = False
    """Whether it has a `uv.lock`, so that `uv sync` would remove any package not listed there."""

    @classmethod
    def current(cls) -> Self:
        own = metadata.distribution(DISTRIBUTION)
        installer = (own.read_text("INSTALLER") or "pip").strip()
        folders = Path(str(own.locate_file(""))).parents
        return cls(
            python=sys.executable,
            installer=installer,
            is_throwaway=installer == "uv" and any(f.match("archive-v[0-9]*") for f in folders),
            is_uv_project=installer == "uv" and (Path(sys.prefix).parent / "uv.lock").is_file(),
        )

    def install_line(self, requirements: Iterable[str], lister: Sequence[str] = ()) -> str:
        """`lister` is a Python module, with its arguments, that prints further requirements."""
        words = [shell.quote(each) for each in requirements]
        if self.is_throwaway:
            words = [f"--with {word}" for word in words]
            if lister:
                words.append(f"--with for each package that `{shell.join(lister)}` prints")
            return f"add {' '.join(words)} to the `uv run` or `uvx` command"
        if lister:
            words.append(f"$({shell.join([self.python, '-m', *lister])})")
        return " ".join([self._command, *words])

    @property
    def _command(self) -> str:
        if self.is_uv_project:
            return "uv add --dev"
        if self.installer == "uv":
            return f"uv pip install --python {shell.quote(self.python)}"
        return f"{shell.quote(self.python)} -m pip install"


def install_line(requirements: Iterable[str]) -> str:
    return Environment.current().install_line(requirements)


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
    requirements = missing_packages(extra)
    if requirements:
        raise SetupError(
            f"This needs Trivet's extra '{extra}', which is not installed.\n"
            f"To install it: {install_line(requirements)}"
        )


def _is_met(wanted: "Requirement") -> bool:
    try:
        return wanted.specifier.contains(metadata.version(wanted.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False
