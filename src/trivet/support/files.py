"""Writes output files, lists and names the user's files, and asks git about them."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from trivet.errors import SetupError

NOT_IGNORED = ("--cached", "--others", "--exclude-standard")
"""With these, `git_files` lists the files that git tracks, and those that it would offer to."""


def write_file(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None


def relative_path(path: Path, root: Path) -> str:
    """Return the relative path, with forward slashes, that messages and stored formats use."""
    return Path(os.path.relpath(path, root)).as_posix()


def files_under(folders: Iterable[Path], is_entered: Callable[[str], bool]) -> Iterator[Path]:
    """Yield the files in order, through symbolic links but not in virtual environments."""
    visited = set()  # links may form a loop
    for folder in folders:
        for here, children, names in os.walk(folder, followlinks=True):
            real = os.path.realpath(here)
            if real in visited or "pyvenv.cfg" in names:
                children.clear()
                continue
            visited.add(real)
            children[:] = sorted(filter(is_entered, children))
            yield from (Path(here, name) for name in sorted(names))


def git_output(folder: Path | None, *args: str) -> bytes:
    """Return git's output, which is empty if git fails or is not installed."""
    try:
        return subprocess.run(["git", *args], cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return b""


def git_files(folder: Path, *args: str) -> set[str]:
    return set(os.fsdecode(git_output(folder, "ls-files", "-z", *args)).split("\0")) - {""}
