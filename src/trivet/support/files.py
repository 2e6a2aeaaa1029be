"""Writes output files, and runs git to ask about the user's files."""

import subprocess
from pathlib import Path

from trivet.errors import SetupError


def write_file(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror}.") from None


def git_output(folder: Path | None, *args: str) -> bytes:
    """Return git's output, which is empty if git fails or is not installed."""
    try:
        return subprocess.run(["git", *args], cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return b""
