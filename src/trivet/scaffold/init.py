"""Adds suites to a project. Their settings are validated before anything is written."""

import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from importlib import resources
from itertools import chain, count
from os.path import lexists, relpath
from pathlib import Path
from typing import Any
from urllib.parse import quote

from trivet.config.base import GUARDABLE_ENGINES
from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite
from trivet.config.project import Project, Suite, has_own_servers
from trivet.docs.scan import ScanOptions, check_site
from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.findings import Code
from trivet.scaffold import github_workflow
from trivet.scaffold.doctor import diagnose_tests
from trivet.scaffold.existing_tests import WORKFLOW, ExistingTests
from trivet.scaffold.project_files import (
    Pyproject,
    SuiteSettings,
    has_bom,
    mkdocs_config_in,
    mkdocs_configs_below,
    repository_of,
    root_of,
)
from trivet.stories.find_files import features_in
from trivet.support import shell
from trivet.support.files import relative_path, write_file

_SETTINGS_WITH_FLAGS = ("serve", "build", "start", "url", "ready")


@dataclass(frozen=True)
class InitOptions:
    folder: Path
    """The folder in which the command was run."""
    serve: str | None = None
    build: str | None = None
    start: str | None = None
    url: str | None = None
    ready: str | None = None
    mkdocs: Path | None = None
    github: bool = False
    existing: Path | None = None
    replay_paths: list[str] | None = None
    replay_start: str | None = None


def initialise(options: InitOptions) -> Iterator[str]:
    """Add the suites and their files, yielding a line of output for each step."""
    old = Pyproject.read(root_of(options.folder) / "pyproject.toml")
    wanted = wanted_suites(options, old.file.parent)
    present = {name: _already_added(old.project, keys) for name, keys in wanted.items()}
    adding = {
        _free_name(old.project, name, keys): keys
        for name, keys in wanted.items()
        if not present[name]
    }
    _name_the_back_end(adding, old.project)
    new = old.with_suites(adding)
    project = new.project
    if not project.suites:
        raise ConfigError(
            f"There is no MkDocs config in {project.root}, and no application was named. "
            "Give --serve DIR, --start COMMAND or --url URL, or --existing DIR for your own tests."
        )
    try:
        for suite in project.suites.values():
            suite.folder.mkdir(parents=True, exist_ok=True)
        had_bom = has_bom(old.file)
        if adding or had_bom:
            write_file(old.file, new.text)
        if had_bom:
            yield f"note  Removed a byte order mark, which pytest rejects, from {old.file.name}."
        for name, suite in project.suites.items():
            verb = "added" if name in adding else "kept "
            yield f"{verb} {suite.heading} in {relpath(project.file)}"
            for asked, keys in wanted.items():
                if present[asked] == suite:
                    yield from _unapplied_flags(suite, keys)
            if isinstance(suite, DocsSuite) and name in adding and not options.mkdocs:
                yield from _configs_passed_over(suite, options.folder)
            if has_own_servers(suite):
                yield from _needs_of_existing_tests(suite)
            else:
                yield from _add_starter_files(suite, is_new=name in adding)
        if options.github:
            yield from _add_workflow(new)
    except OSError as error:
        raise SetupError(f"Cannot write {error.filename}: {error.strerror}.") from None
    yield f"\nNext: {_next_command(project)}"


def wanted_suites(options: InitOptions, root: Path) -> dict[str, SuiteSettings]:
    _check_options(options)

    def from_root(path: str | Path) -> str:
        return relative_path(options.folder / path, root)

    suites: dict[str, dict[str, Any]] = {}
    if options.existing:
        # A live suite, because a fixed one would change the clock and locale that its tests see.
        settings: SuiteSettings = {"kind": "live", "tests": from_root(options.existing)}
        settings |= {"own_servers": True, "known": "known.yml", "allow_skips": True}
        tests = ExistingTests.read(root, (options.folder / options.existing).resolve())
        if "webkit" in tests.other_engines:
            settings["guard"] = list(GUARDABLE_ENGINES)
        return {"existing": settings}
    if options.serve:
        serve = options.serve if options.serve.startswith("{") else from_root(options.serve)
        suites["det"] = {"kind": "fixed", "tests": "browser_det"}
        suites["det"] |= {"build": options.build, "serve": serve}
        if options.replay_paths:
            suites["det"]["replay"] = {"paths": options.replay_paths}
        if options.replay_start:
            suites["det"]["replay"]["start"] = options.replay_start
    if options.start or options.url:
        suites["live"] = {"kind": "live", "tests": "browser_live"}
        if options.start:
            suites["live"] |= {"build": options.build, "start": options.start}
        suites["live"] |= {"url": options.url, "ready": options.ready}
    try:
        config = options.mkdocs or mkdocs_config_in(options.folder, root)
    except ConfigError as error:
        raise ConfigError(f"--mkdocs is needed: {error}") from None
    if config:
        suites["docs"] = {"kind": "docs", "tests": "docs_site", "config": from_root(config)}
        suites["docs"]["declarations"] = "docs_site/diagrams.yml"
        suites["docs"]["cache"] = True
    return {name: {k: v for k, v in keys.items() if v} for name, keys in suites.items()}


def _check_options(options: InitOptions) -> None:
    for option in ("serve", "build", "start", "url"):
        value = getattr(options, option)
        if value is not None and not value.strip():
            raise ConfigError(f"--{option} is empty.")
    if options.existing and not (options.folder / options.existing).is_dir():
        raise ConfigError(f"--existing: there is no folder {options.existing}.")
    if options.existing and (options.serve or options.start or options.url or options.mkdocs):
        raise ConfigError("--existing adds one suite. Run `trivet init` again to add another.")
    if options.serve and (options.folder / options.serve).is_file():
        raise ConfigError(f"--serve takes a folder, and {options.serve} is a file.")
    if options.mkdocs and not (options.folder / options.mkdocs).is_file():
        raise ConfigError(f"--mkdocs: there is no file {options.mkdocs}.")
    if options.url and not options.url.lower().startswith(("http://", "https://")):
        raise ConfigError(f"--url must begin with http:// or https://, not {options.url!r}.")
    if options.start and "{port}" not in options.start and not options.url:
        raise ConfigError(
            "--start: Trivet cannot tell where this command serves. Write {port} where it takes "
            "its port, or give its fixed URL with --url."
        )
    if options.build and not (options.serve or options.start):
        raise ConfigError("--build can only be used with --serve or --start.")
    if options.ready and not (options.start or options.url):
        raise ConfigError("--ready can only be used with --start or --url.")
    if options.replay_paths and not options.serve:
        raise ConfigError("--replay-path can only be used with --serve.")
    if options.replay_start and not options.replay_paths:
        raise ConfigError("--replay-start needs the paths to record, as in --replay-path '/api/*'.")


def _name_the_back_end(adding: dict[str, SuiteSettings], project: Project) -> None:
    """Record from the live suite, unless `replay` has a command of its own."""
    live = [name for name, keys in adding.items() if keys["kind"] == "live"]
    live += (suite.name for suite in project.suites.values() if suite.kind == "live")
    for keys in adding.values():
        replay = keys.get("replay")
        if isinstance(replay, dict) and "start" not in replay and live:
            replay["suite"] = live[0]


def _already_added(project: Project, keys: SuiteSettings) -> Suite | None:
    if keys.get("own_servers"):
        return project.suite_holding(project.root / str(keys["tests"]))
    suites = (suite for suite in project.suites.values() if not has_own_servers(suite))
    return next((suite for suite in suites if suite.kind == keys["kind"]), None)


def _free_name(project: Project, name: str, keys: SuiteSettings) -> str:
    numbered = (f"{name}-{number}" for number in count(2))
    names = chain([name, f"{name}-{keys['kind']}"], numbered)
    return next(each for each in names if each not in project.suites)


def _unapplied_flags(suite: Suite, asked: SuiteSettings) -> Iterator[str]:
    for key in _SETTINGS_WITH_FLAGS:
        if key in asked and asked[key] != getattr(suite, key):
            yield f"note  --{key} was not applied. Edit '{key}' under {suite.heading} instead."
    if "replay" in asked and not getattr(suite, "replay", None):
        yield f"note  --replay-path was not applied. Add 'replay' under {suite.heading} instead."


def _configs_passed_over(suite: DocsSuite, folder: Path) -> Iterator[str]:
    found = [relative_path(file, suite.root) for file in mkdocs_configs_below(folder, suite.root)]
    if suite.config in found and len(found) > 1:
        others = ", ".join(each for each in found if each != suite.config)
        yield f"note  It tests {suite.config}, and not {others}. To change that, edit 'config'."


def _needs_of_existing_tests(suite: Suite) -> Iterator[str]:
    for diagnosis in diagnose_tests(suite):
        yield f"note  {diagnosis.subject}: {diagnosis.message}"
        if diagnosis.fix:
            yield f"      fix: {diagnosis.fix}"


def _add_starter_files(suite: Suite, *, is_new: bool) -> Iterator[str]:
    name = f"test_{suite.kind}_starter.py"
    starter = (resources.files("trivet.scaffold") / "starters" / name).read_text(encoding="utf-8")
    if isinstance(suite, DocsSuite):
        first_page = yield from _declare_diagrams(suite)
        # Not every site has a page at its root.
        starter = starter.replace('"./"', json.dumps(f".{quote(first_page)}"))
    # A starter that the user has replaced with tests of their own does not come back.
    has_tests = any(suite.folder.rglob("*.py")) or features_in(suite.folder)
    if is_new or not has_tests or (suite.folder / name).exists():
        yield _write(suite.folder / name, starter)
    if isinstance(suite, FixedSuite) and suite.serve and not suite.build:
        page = suite.root / suite.serve / "index.html"
        if not page.is_file():
            yield (
                f"note  There is no {relpath(page)}. Build it before the tests run, "
                "or set 'build' in the suite's settings."
            )


def _declare_diagrams(suite: DocsSuite) -> Generator[str, None, str]:
    """Write the declarations if there are none, and return the path of the site's first page."""
    if not suite.declarations:
        return "/"
    file = suite.root / suite.declarations
    if lexists(file):
        yield f"kept  {relpath(file)}"
        return "/"
    try:
        result = check_site(suite.model_copy(update={"cache": False}), ScanOptions(update=True))
        if not result.checked:
            raise SetupError("\n".join(finding.message for finding in result.errors))
    except TrivetError as error:
        yield f"note  {relpath(file)} was not written. Fix this, then run `trivet init` again:"
        yield from (f"      {line}" for line in str(error).splitlines())
        return "/"
    yield f"wrote {relpath(file)} (pages: {result.pages}, diagrams: {result.diagrams.found})"
    if not result.built:
        yield (
            "note  The site's build prints warnings, which will fail the suite. Fix them, "
            f"or add `strict = false` to {suite.heading}."
        )
    codes = sorted({error.code for error in result.errors} - {Code.BUILD_FAILED})
    if codes:
        yield f"note  The site has errors, which the suite will report: {', '.join(codes)}."
    return min(result.checked, key=len)


def _add_workflow(pyproject: Pyproject) -> Iterator[str]:
    repository = repository_of(pyproject.file.parent) or pyproject.file.parent
    file = repository / WORKFLOW
    wanted = github_workflow.Workflow(pyproject, repository, github_workflow.installed_from())
    text = wanted.text()
    yield _write(file, text)
    if file.read_bytes() != text.encode():
        yield "note  To get a workflow for the current suites, delete that file and run this again."
    elif wanted.needs_source_variable:
        yield (
            "note  This copy of Trivet came from a local folder, which CI cannot reach. Set the "
            "repository variable TRIVET_SOURCE to git+URL of Trivet's repository."
        )


def _write(file: Path, text: str) -> str:
    if lexists(file):
        return f"kept  {relpath(file)}"
    write_file(file, text)
    return f"wrote {relpath(file)}"


def _next_command(project: Project) -> str:
    suites = project.suites.values()
    sites = (suite for suite in suites if isinstance(suite, DocsSuite))
    if any(site.declarations and not (site.root / site.declarations).exists() for site in sites):
        return "fix the problem in the note above, and run `trivet init` again."
    command = ["pytest"]
    if any(suite.known and not (suite.root / suite.known).exists() for suite in suites):
        command.append("--trivet-accept")
    replayed = (suite for suite in suites if isinstance(suite, FixedSuite) and suite.replay)
    if any(not (suite.folder / "recordings").exists() for suite in replayed):
        command.append("--trivet-record")
    return shell.join([*command, *(relpath(suite.folder) for suite in suites)])
