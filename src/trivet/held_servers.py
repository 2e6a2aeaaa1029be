"""Holds a suite's servers for `trivet serve`, and tells `--trivet-reuse` when they are stale."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite, ScreenshotSettings
from trivet.config.live import LiveSuite
from trivet.config.project import Project, Suite
from trivet.errors import ConfigError, SetupError
from trivet.hosting.deployment import Deployment, deploy
from trivet.live.plan import Plan
from trivet.report.split import DURATIONS_FILE
from trivet.run.record import Journal, Record
from trivet.run.run import Run
from trivet.stories.find_files import step_files_in
from trivet.support import shell
from trivet.support.files import NOT_IGNORED, files_under, git_files, relative_path
from trivet.support.text import first_few

Stamps = dict[str, tuple[int, int]]
"""Each file's size and time of modification, by its path from the project's root."""
_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py", "*.feature")
_OUTPUTS = ("reports/", "test-results/")
_CACHES = ("__pycache__", "node_modules")
_PARENT_FOLDER = re.compile(r"(?<![\w.])\.\.(?![\w.])")

_NAMES_SHOWN = 5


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
    names = git_files(root, *NOT_IGNORED) or {"."}
    if _PARENT_FOLDER.search(suite.model_dump_json()):  # the application is beside the project
        names |= git_files(root, *NOT_IGNORED, ":/")
    tracked = git_files(root, "--cached", *_OUTPUTS)
    # A site may quote the other suites' tests, or list their stories.
    suites = list(project.suites.values())
    if isinstance(suite, DocsSuite):
        suites = [suite]
    left_out = _not_inputs(root, suites)
    folders = (relative_path(one.folder, root) for one in suites)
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


def _only_serves_a_folder(suite: FixedSuite) -> bool:
    return bool(suite.serve) and not (suite.build or suite.setup or suite.services)


def _not_inputs(root: Path, suites: list[Suite]) -> tuple[str, ...]:
    """Return what tests read or write and no server does. Each path ends with a slash."""
    paths = [root / DURATIONS_FILE]
    for suite in suites:
        images = suite.screenshots if isinstance(suite, FixedSuite) else ScreenshotSettings()
        paths += [suite.folder / images.folder, suite.root / images.failures]
        paths += step_files_in(suite.folder)
        if suite.known:
            paths.append(suite.root / suite.known)
        if isinstance(suite, DocsSuite) and suite.declarations:
            paths.append(suite.root / suite.declarations)
    return tuple(f"{relative_path(path, root)}/" for path in paths)


def _matches(root: Path, pattern: str) -> list[str]:
    names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (it allows `..`)
    return [Path(name).as_posix() for name in names]


def _files_at(root: Path, names: Iterable[str], *, with_hidden: bool = False) -> Iterator[str]:
    """Replace each folder, such as a submodule, with its files."""

    def is_listed(folder: str) -> bool:
        if folder.startswith("."):
            return with_hidden and folder != ".git" and "cache" not in folder
        return folder not in _CACHES

    folders = []
    for name in names:
        if (root / name).is_dir():
            folders.append(root / name)
        else:
            yield name
    for file in files_under(folders, is_listed):
        yield relative_path(file, root)


class Held(BaseModel):
    settings: dict[str, Any]
    stamps: Stamps
    changed_while_starting: list[str] = []
    """The inputs that the build wrote, or else that the user saved too late for it."""
    deployment: Deployment
    site_build: str = ""
    """A docs suite's `Build`, as JSON."""
    published: str = ""


def settings_of(suite: Suite, surface: str | None) -> dict[str, Any]:
    """Return the suite's settings, with those of a live suite's surface and driver applied."""
    if not isinstance(suite, LiveSuite):
        return suite.model_dump(mode="json")
    plan = Plan.choose(suite, surface, None)
    return plan.suite.model_dump(mode="json") | {"surface": plan.surface.name}


def why_not_held(settings: dict[str, Any]) -> str | None:
    """Say why a suite with these settings has nothing that could outlive pytest."""
    if settings.get("fixture"):
        return "a fixture starts it inside pytest"
    if settings.get("own_servers"):
        return "its tests start their own"
    return None


def journal_of(run: Run, suite: Suite) -> Journal:
    """Its first entry claims the suite, and its second is the `Held` once that is ready."""
    return run.journal(f"{suite.name} held")


def holders_of(suite: Suite) -> Iterator[Run]:
    """Yield the run of each `trivet serve` that holds this suite, or is starting to."""
    for record in Record.of_project(suite.root):
        if record.is_running and journal_of(Run(record), suite).path.exists():
            yield Run(record)


def find_held(project: Project, suite: Suite, surface: str | None) -> tuple[Run, Held]:
    """Return the suite's held servers and their run, or raise with the reason why not."""
    command = f"trivet serve {shell.quote(suite.name)}"
    if surface and isinstance(suite, LiveSuite):
        command += f" --surface {shell.quote(surface)}"
    run = next(holders_of(suite), None)
    if not run:
        raise SetupError(
            f"no server is held for suite '{suite.name}'. Run `{command}` in another terminal."
        )
    entries = journal_of(run, suite).read()
    if len(entries) < 2:
        raise SetupError(f"`{command}` is still starting. Wait until it prints its URL.")
    held = Held.model_validate(entries[1])
    reason = _why_stale(project, suite, surface, held)
    if reason:
        raise SetupError(
            f"the held server of suite '{suite.name}' is stale: {reason}\n"
            f"Stop it with Ctrl-C, and run `{command}` again."
        )
    return run, held


def _why_stale(project: Project, suite: Suite, surface: str | None, held: Held) -> str | None:
    settings = settings_of(suite, surface)
    had, wanted = held.settings.get("surface"), settings.get("surface")
    if had != wanted:
        return f"it is on surface '{had}', and this run tests '{wanted}'."
    keys = changed(held.settings, settings)
    if keys:
        return f"these settings have changed: {listed(keys)}."
    files = changed(held.stamps, stamps_of(project, suite))
    if files:
        reason = f"these files have changed: {listed(files)}."
        if suite.build_inputs is None:
            reason += f" If it is not built from them, set `build_inputs` in {suite.heading}."
        return reason
    return held.deployment.why_it_died(check_port=True)


def listed(names: list[str]) -> str:
    return first_few(names, _NAMES_SHOWN)


def hold(project: Project, suite: Suite, surface: str | None, run: Run) -> Held:
    settings = settings_of(suite, surface)
    reason = why_not_held(settings)
    if reason:
        raise ConfigError(f"{suite.heading} has no server to hold, because {reason}.")
    require_matches(suite)
    # Claim it first, so that two commands which start together cannot both go on.
    journal_of(run, suite).append({})
    for other in holders_of(suite):
        if other.id != run.id:
            holder = f"process {other.record.header['owner']['pid']}"
            raise SetupError(f"Suite '{suite.name}' is already held, by {holder}. Stop it first.")
    before, site_build, published = stamps_of(project, suite), "", ""
    if isinstance(suite, DocsSuite):
        # Imported here, because each run with --trivet-reuse loads this module.
        from trivet.docs.site.build import build_site
        from trivet.docs.site.server import host_site

        build = build_site(suite, run)
        deployment, published = host_site(suite, build, run)
        site_build = build.model_dump_json()
    elif isinstance(suite, LiveSuite):
        plan = Plan.choose(suite, surface, None)
        plan.check()
        deployment = plan.deploy(run)
    else:
        deployment = deploy(suite, run)
    stamps = stamps_of(project, suite)
    held = Held(
        settings=settings,
        stamps=stamps,
        changed_while_starting=changed(before, stamps),
        deployment=deployment,
        site_build=site_build,
        published=published,
    )
    journal_of(run, suite).append(held.model_dump(mode="json"))
    return held
