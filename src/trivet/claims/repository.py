"""Finds a repository's tests, and reads them at the merge base and in the working tree."""

import configparser
import io
import os
import posixpath
import re
import shutil
import subprocess
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from trivet.errors import ConfigError, SetupError
from trivet.support.files import git_output

_FOLDER = re.compile(r"(\w+[_-])?(tests?|testing|e2e|steps|step_defs)([_-]\w+)?", re.IGNORECASE)
_TEST_LIBRARY = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:import|from)\s+(?:pytest|pytest_bdd|behave|unittest|trivet)\b"
    rb"|^from\s+playwright\.\w+\s+import\s+(?:\([^)]*|.*)\bexpect\b",
    re.MULTILINE,
)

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
    commit = _commit(root, base)
    if not commit:
        if _commit(root, f"origin/{base}"):
            advice = f" Did you mean 'origin/{base}'?{advice}"
        raise ConfigError(f"--base: '{base}' is not a branch, tag or commit here.{advice}")
    shared = git_output(root, "merge-base", commit, "HEAD")
    if not shared:
        raise SetupError(f"'{base}' and HEAD have no commit in common.{advice}")
    return shared.decode().strip()


def _commit(root: Path, name: str) -> str:
    args = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return git_output(root, *args).decode().strip()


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


def _git(folder: Path, *args: str, stdin: bytes = b"") -> bytes:
    done = subprocess.run(["git", *args], cwd=folder, input=stdin, capture_output=True)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise SetupError(f"git failed in {folder}: {reason}")
    return done.stdout


class FileClassifier:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._patterns = ["test_*.py", "*_test.py", "tests.py"]
        self._suites: list[str] = []
        self._sets_python_classes = any(
            b"python_classes" in content for path, content in files.items() if path[-3:] != ".py"
        )
        for path, content in files.items():
            # Settings only widen the search, and reporting their mistakes is pytest's job.
            with suppress(ValueError, LookupError, TypeError, AttributeError, configparser.Error):
                if path.endswith("pyproject.toml"):
                    self._read_tools(path, tomllib.loads(content.decode("utf-8-sig"))["tool"])
                elif path.endswith("pytest.ini"):
                    settings = configparser.ConfigParser(interpolation=None)
                    settings.read_string(content.decode("utf-8-sig"))
                    self._patterns += settings["pytest"]["python_files"].split()

    def is_collected(self, path: str) -> bool:
        return any(PurePosixPath(path).match(pattern) for pattern in self._patterns)

    def may_collect_class(self, name: str) -> bool:
        return self._sets_python_classes or name.startswith("Test")

    def is_test_code(self, path: str, content: bytes) -> bool:
        *folders, name = path.split("/")
        return (
            name == "conftest.py"
            or self.is_collected(path)
            or path.startswith(tuple(self._suites))
            or any(map(_FOLDER.fullmatch, folders))
            or _TEST_LIBRARY.search(content) is not None
        )

    def _read_tools(self, path: str, tools: dict[str, Any]) -> None:
        options = tools.get("pytest", {})
        patterns = options.get("ini_options", options).get("python_files", [])
        if isinstance(patterns, str):
            patterns = patterns.split()
        self._patterns += filter(None, patterns)
        for suite in tools["trivet"]["suites"].values():
            folder = posixpath.join(posixpath.dirname(path), suite["tests"])
            self._suites.append(posixpath.normpath(folder) + "/")
