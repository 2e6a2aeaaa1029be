"""Lists the files from which a suite's servers may have been built, to notice when one changes."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite, ScreenshotSettings
from trivet.config.project import Project, Suite
from trivet.errors import ConfigError
from trivet.stories.find_files import step_files_in
from trivet.support.files import git_output

Stamps = dict[str, tuple[int, int]]
"""Each file's size and time of modification, by its path from the project's root."""
_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "*.feature")
_OUTPUTS = ("reports/", "test-results/")
_CACHES = ("__pycache__", "node_modules")
_PARENT_FOLDER = re.compile(r"(?<![\w.])\.\.(?![\w.])")


def stamps_of(project: Project, suite: Suite) -> Stamps:
    stamps = {}
    for name in _inputs(project, suite):
        try:
            status = (project.root / name).stat()
        except OSError:
            continue  # Git still lists a file that has been deleted
        stamps[name] = status.st_size, status.st_mtime_ns
    return stamps


def changed(before: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    """Return the names that were added or removed, or whose values differ."""
    return sorted(name for name in {*before, *now} if before.get(name) != now.get(name))


def require_matches(suite: Suite) -> None:
    """Reject a misspelt pattern, since no edit would then make the build stale."""
    for pattern in suite.build_inputs or ():
        if not _matches(suite.root, pattern):
            raise ConfigError(f"{suite.heading} build_inputs: '{pattern}' matches no file.")


def _inputs(project: Project, suite: Suite) -> Iterable[str]:
    root = project.root
    if suite.build_inputs is not None:
        named = (name for pattern in suite.build_inputs for name in _matches(root, pattern))
        return _files_at(root, named, with_hidden=True)
    if isinstance(suite, FixedSuite) and _only_serves_a_folder(suite):
        return ()  # the server reads each file when it is requested
    not_ignored = ("--cached", "--others", "--exclude-standard")
    names = _git_files(root, *not_ignored) or {"."}
    if _PARENT_FOLDER.search(suite.model_dump_json()):  # the application is beside the project
        names |= _git_files(root, *not_ignored, ":/")
    tracked = _git_files(root, "--cached", *_OUTPUTS)
    # A site may quote the other suites' tests, or list their stories.
    suites = list(project.suites.values())
    if isinstance(suite, DocsSuite):
        suites = [suite]
    left_out = _not_inputs(root, suites)
    folders = (_from_root(root, one.folder) for one in suites)
    in_suites = tuple("" if folder == "." else f"{folder}/" for folder in folders)

    def is_test(name: str) -> bool:
        file_name = name.rpartition("/")[2]
        return name.startswith(in_suites) and any(fnmatch(file_name, one) for one in _TEST_FILES)

    def is_output(name: str) -> bool:
        # An application may have a package of its own that is named `reports`.
        is_source = name in tracked or name.endswith(".py")
        return "__pycache__/" in name or (name.startswith(_OUTPUTS) and not is_source)

    return (
        name
        for name in _files_at(root, sorted(names))
        if not (f"{name}/".startswith(left_out) or is_test(name) or is_output(name))
    )


def _git_files(root: Path, *arguments: str) -> set[str]:
    return set(os.fsdecode(git_output(root, "ls-files", "-z", *arguments)).split("\0")) - {""}


def _only_serves_a_folder(suite: FixedSuite) -> bool:
    return bool(suite.serve) and not (suite.build or suite.setup or suite.services)


def _not_inputs(root: Path, suites: list[Suite]) -> tuple[str, ...]:
    """Return what tests read or write and no server does. Each path ends with a slash."""
    paths = [root / "trivet-durations.json"]
    for suite in suites:
        images = suite.screenshots if isinstance(suite, FixedSuite) else ScreenshotSettings()
        paths += [suite.folder / images.folder, suite.root / images.failures]
        paths += step_files_in(suite.folder)
        if suite.known:
            paths.append(suite.root / suite.known)
        if isinstance(suite, DocsSuite) and suite.declarations:
            paths.append(suite.root / suite.declarations)
    return tuple(f"{_from_root(root, path)}/" for path in paths)


def _from_root(root: Path, path: Path | str) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _matches(root: Path, pattern: str) -> list[str]:
    names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (it allows `..`)
    return [Path(name).as_posix() for name in names]


def _files_at(root: Path, names: Iterable[str], *, with_hidden: bool = False) -> Iterator[str]:
    """Replace each folder, such as a submodule, with its files."""

    def is_listed(folder: str) -> bool:
        if folder.startswith("."):
            return with_hidden and folder != ".git" and "cache" not in folder
        return folder not in _CACHES

    visited = set()  # links may form a loop
    for name in names:
        if not (root / name).is_dir():
            yield name
            continue
        for here, folders, files in os.walk(root / name, followlinks=True):
            real = Path(here).resolve()
            if "pyvenv.cfg" in files or real in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(filter(is_listed, folders))
            yield from (_from_root(root, Path(here, file)) for file in files)
