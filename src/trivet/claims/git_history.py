"""Uses git to read the test files at the merge base and in the working tree."""

import io
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from trivet.errors import ConfigError, SetupError

_SUFFIXES = (".py", ".feature", "pyproject.toml", "pytest.ini")
_SYMBOLIC_LINK = b"120000"


@dataclass(frozen=True)
class Change:
    root: Path
    merge_base: str
    before: dict[str, bytes]
    after: dict[str, bytes]


def read_change(start: Path, base: str) -> Change:
    """Read both versions of the files. `after` includes uncommitted edits and untracked files."""
    if not shutil.which("git"):
        raise SetupError("git is not on PATH. Install it, so that Trivet can read the old tests.")
    root = Path(os.fsdecode(_git(start, "rev-parse", "--show-toplevel").removesuffix(b"\n")))
    commit = _merge_base(root, base)
    before = _files_at(root, commit)
    touched = _git(root, "diff", "--name-only", "-z", "--no-renames", commit, "--")
    touched += _git(root, "ls-files", "-z", "--others", "--exclude-standard")
    after = dict(before)
    for path in map(os.fsdecode, touched.split(b"\0")):
        after.pop(path, None)
        file = root / path
        if _is_wanted(path) and file.is_file() and not file.is_symlink():
            after[path] = file.read_bytes()
    return Change(root, commit, before, after)


def _is_wanted(path: str) -> bool:
    # A virtual environment that git was not told to ignore is full of other projects' tests.
    return path.endswith(_SUFFIXES) and "site-packages/" not in path


def _merge_base(root: Path, base: str) -> str:
    advice = ""
    if _git(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        advice = (
            " This clone is shallow: run `git fetch --unshallow`,"
            " or give actions/checkout `fetch-depth: 0`."
        )
    if not (commit := _commit(root, base)):
        if _commit(root, f"origin/{base}"):
            advice = f" Did you mean 'origin/{base}'?{advice}"
        raise ConfigError(f"--base: '{base}' is not a branch, tag or commit here.{advice}")
    if not (shared := _git(root, "merge-base", commit, "HEAD", may_fail=True)):
        raise SetupError(f"'{base}' and HEAD have no commit in common.{advice}")
    return shared.decode().strip()


def _commit(root: Path, name: str) -> str:
    args = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return _git(root, *args, may_fail=True).decode().strip()


def _files_at(root: Path, commit: str) -> dict[str, bytes]:
    blobs = {}
    for entry in filter(None, _git(root, "ls-tree", "-r", "-z", commit).split(b"\0")):
        about, _, name = entry.partition(b"\t")
        mode, kind, blob = about.split()
        if kind == b"blob" and mode != _SYMBOLIC_LINK and _is_wanted(os.fsdecode(name)):
            blobs[os.fsdecode(name)] = blob + b"\n"
    stream = io.BytesIO(_git(root, "cat-file", "--batch", stdin=b"".join(blobs.values())))
    files = {}
    for path in blobs:
        size = stream.readline().split()[-1]
        if not size.isdigit():
            raise SetupError(f"This clone does not have {path} at {commit[:7]}. Run `git fetch`.")
        files[path] = stream.read(int(size) + 1)[:-1]
    return files


def _git(folder: Path, *args: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
    done = subprocess.run(["git", *args], cwd=folder, input=stdin, capture_output=True)
    if done.returncode and not may_fail:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise SetupError(f"git failed in {folder}: {reason}")
    return b"" if done.returncode else done.stdout
