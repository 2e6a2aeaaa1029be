"""Adds suites to a project. Their settings are validated before anything is written."""

import json
from collections.abc import Generator, Iterator
from importlib import resources
from itertools import chain, count
from os.path import lexists, relpath
from pathlib import Path
from urllib.parse import quote

from trivet import shell
from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite
from trivet.config.project import Project, Suite, has_own_servers
from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.scaffold import github_workflow
from trivet.scaffold.edit_pyproject import Pyproject, SuiteSettings, has_bom
from trivet.scaffold.first_docs_scan import FirstScan, declare_diagrams
from trivet.scaffold.init_options import InitOptions, wanted_suites
from trivet.scaffold.install_source import installed_from
from trivet.scaffold.project_layout import repository_of, root_of
from trivet.stories.catalog.find_files import features_in

_SETTINGS_WITH_FLAGS = ("serve", "build", "start", "url", "ready")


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
        if has_bom(old.file):
            old.file.write_bytes(old.text.encode())
            yield f"note  Removed a byte order mark, which pytest rejects, from {old.file.name}."
        if adding:
            with old.file.open("ab") as file:
                file.write(new.text.removeprefix(old.text).encode())
        for name, suite in project.suites.items():
            verb = "added" if name in adding else "kept "
            yield f"{verb} {suite.heading} in {relpath(project.file)}"
            for asked, keys in wanted.items():
                if present[asked] == suite:
                    yield from _unapplied_flags(suite, keys)
            if not has_own_servers(suite):
                yield from _add_starter_files(suite, is_new=name in adding)
        if options.github:
            yield from _add_workflow(new)
    except OSError as error:
        raise SetupError(f"Cannot write {error.filename}: {error.strerror}.") from None
    yield f"\nNext: {_next_command(project)}"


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


def _add_starter_files(suite: Suite, *, is_new: bool) -> Iterator[str]:
    name = f"test_{suite.kind}_starter.py"
    starter = (resources.files("trivet.scaffold") / "starters" / name).read_text(encoding="utf-8")
    if isinstance(suite, DocsSuite) and (scan := (yield from _declare(suite))):
        # Not every site has a page at its root.
        starter = starter.replace('"./"', json.dumps(f".{quote(scan.first_page)}"))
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


def _declare(suite: DocsSuite) -> Generator[str, None, FirstScan | None]:
    if not suite.declarations:
        return None
    file = suite.root / suite.declarations
    if lexists(file):
        yield f"kept  {relpath(file)}"
        return None
    try:
        scan = declare_diagrams(suite)
    except TrivetError as error:
        yield f"note  {relpath(file)} was not written. Fix this, then run `trivet init` again:"
        yield from (f"      {line}" for line in str(error).splitlines())
        return None
    yield f"wrote {relpath(file)} ({scan.summary})"
    yield from (f"note  {note}" for note in scan.notes)
    return scan


def _add_workflow(pyproject: Pyproject) -> Iterator[str]:
    repository = repository_of(pyproject.file.parent) or pyproject.file.parent
    file = repository / github_workflow.PATH
    wanted = github_workflow.Workflow(pyproject, repository, installed_from())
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
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as stream:
        stream.write(text.encode())
    return f"wrote {relpath(file)}"


def _next_command(project: Project) -> str:
    for suite in project.suites.values():
        declarations = suite.declarations if isinstance(suite, DocsSuite) else None
        if declarations and not (suite.root / declarations).exists():
            return "fix the problem in the note above, and run `trivet init` again."
    suites = project.suites.values()
    is_first = any(suite.known and not (suite.root / suite.known).exists() for suite in suites)
    flags = ["--trivet-accept"] if is_first else []
    return shell.join(["pytest", *flags, *(relpath(suite.folder) for suite in suites)])
