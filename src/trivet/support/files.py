"""Writes output files, lists and names the user's files, and asks git about them."""

import os
import re
import shutil
import stat
import subprocess
import sys
import uuid
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import BinaryIO

from trivet.errors import ConfigError, SetupError

NOT_IGNORED = ("--cached", "--others", "--exclude-standard")
"""With these, `git_files` lists the files that git tracks, and those that it would offer to."""
_DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


@dataclass(frozen=True)
class FileKind:
    """A kind of output, known by its beginning, so that one which was cut short is known too."""

    name: str
    beginning: bytes
    """A regular expression."""

    def matches(self, file: Path) -> bool:
        with suppress(OSError):
            if not is_stream(file):
                with file.open("rb") as content:
                    head = content.read(4096).removeprefix(BOM_UTF8).lstrip()
                return re.match(self.beginning, head, re.DOTALL) is not None
        return False


def is_stream(file: Path) -> bool:
    """Whether it is a device or a pipe. /dev/stdout is one even if it is redirected to a file."""
    try:
        mode = file.stat().st_mode
    except OSError:
        return False
    if stat.S_ISREG(mode):
        return file.parent in _DESCRIPTOR_FOLDERS
    return not stat.S_ISDIR(mode)


def check_output(file: Path, kind: FileKind | None = None) -> None:
    """Raise the SetupError that `write_file` would, so that a run can stop before it starts."""
    with _naming(file):
        if is_stream(file):
            return
        target = Path(os.path.realpath(file))
        folder = next(parent for parent in (*target.parents, target) if parent.exists())
        if target.is_dir():
            reason = "it is a folder. Name a file"
        elif target.is_symlink():
            reason = "its symbolic links form a loop"
        elif ".py::" in file.name:
            reason = "it is a test's id. Name a file"
        elif not folder.is_dir():
            reason = f"{folder} is not a folder"
        elif not all(os.access(path, os.W_OK) for path in (folder, target) if path.exists()):
            reason = "it, or its folder, is read-only"
        elif kind and target.exists() and target.stat().st_size and not kind.matches(target):
            reason = f"that would replace a file which is not {kind.name}. Name another file"
        else:
            return
    raise SetupError(f"Cannot write {file}: {reason}.")


def check_distinct(outputs: Mapping[str, Path]) -> None:
    """Raise ConfigError if the file of one flag would be in the way of another's."""
    real = {flag: os.path.realpath(file) for flag, file in outputs.items() if not is_stream(file)}
    for flag, other in permutations(real, 2):
        if real[flag] == real[other]:
            raise ConfigError(f"{flag} and {other} both name {outputs[other]}. Give each its own.")
        if Path(real[other]).is_relative_to(real[flag]):
            raise ConfigError(f"{other} needs {outputs[flag]} as a folder, and {flag} as a file.")


def write_file(file: Path, content: str | bytes, kind: FileKind | None = None) -> None:
    """Write all of an output or none of it. Only an empty file or one of `kind` is replaced.

    Leave out `kind` only if Trivet chose the name, or has just read the file as its own.
    """
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    with open_output(file, kind) as output:
        output.write(content)


@contextmanager
def open_output(file: Path, kind: FileKind | None = None) -> Iterator[BinaryIO]:
    """`write_file`, for content that comes in pieces."""
    check_output(file, kind)
    with _naming(file):
        if is_stream(file):
            with file.open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(file))  # a link stays a link
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".trivet-{uuid.uuid4().hex[:12]}~")  # watchers ignore a `~`
        try:
            with draft.open("xb") as output:
                if target.exists():
                    shutil.copymode(target, draft)
                yield output
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def remove_output(file: Path, kind: FileKind) -> None:
    """Remove an earlier run's output, and leave any other file alone."""
    if kind.matches(file):
        with _naming(file):
            file.resolve().unlink()


@contextmanager
def locked_for_update(file: Path) -> Iterator[None]:
    """Keep other runs from updating the file meanwhile, and leave no lock file behind."""
    with _naming(file):
        folder = file.resolve().parent
        folder.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":  # it cannot lock a folder, but FileLock removes its file there
            from filelock import FileLock

            with FileLock(folder / ".trivet.lock"):
                yield
        else:
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                yield
            finally:
                os.close(descriptor)


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(f"Cannot write {file}: {error.strerror or error}.") from None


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
    """Return git's output. It is empty without git, outside a repository, or if git says no."""
    if not shutil.which("git"):
        return b""
    english = {**os.environ, "LC_ALL": "C"}
    command = ["git", "-C", folder or ".", *args]
    done = subprocess.run(command, env=english, capture_output=True)
    reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    if done.returncode not in (0, 1) and not reason.startswith("not a git repository"):
        raise SetupError(f"git failed in {folder or Path.cwd()}: {reason}")
    return done.stdout


def git_commit(folder: Path) -> str:
    """Return the commit that is checked out, or "" if there is none."""
    return git_output(folder, "rev-parse", "--verify", "--quiet", "HEAD").decode().strip()


def git_files(folder: Path, *args: str) -> set[str]:
    return set(os.fsdecode(git_output(folder, "ls-files", "-z", *args)).split("\0")) - {""}
