"""Adding suites to a project. The tables are validated before anything is written."""

import json
import os
import shlex
from collections.abc import Generator, Iterator
from importlib import resources
from pathlib import Path
from urllib.parse import quote

from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite
from trivet.config.project import Project, Suite
from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.scaffold import github_workflow
from trivet.scaffold.edit_pyproject import Keys, Pyproject, has_bom
from trivet.scaffold.first_docs_scan import FirstScan, declare_diagrams
from trivet.scaffold.init_options import InitOptions, wanted_suites
from trivet.scaffold.install_source import installed_from
from trivet.scaffold.project_layout import repository_of, root_of

_DESCRIBING_KEYS = ("serve", "build", "start", "url", "ready")


def initialise(options: InitOptions) -> Iterator[str]:
    """Do the work, and give a line for each step."""
    old = Pyproject.read(root_of(options.folder) / "pyproject.toml")
    wanted = wanted_suites(options, old.file.parent)
    present: dict[str, Suite] = {s.kind: s for s in reversed(old.project.suites.values())}
    adding = {
        f"{name}-{keys['kind']}" if name in old.project.suites else name: keys
        for name, keys in wanted.items()
        if keys["kind"] not in present
    }
    new = old.with_suites(adding)
    project = new.project
    if not project.suites:
        raise ConfigError(
            f"There is no MkDocs config in {project.root}, and no application was named. "
            "Give --serve DIR, --start COMMAND or --url URL."
        )
    try:
        for suite in project.suites.values():
            suite.folder.mkdir(parents=True, exist_ok=True)
        if has_bom(old.file):
            old.file.write_bytes(old.text.encode())
            yield f"note  Took the byte order mark off {_shown(old.file)}, since pytest refuses it."
        if adding:
            with old.file.open("ab") as file:
                file.write(new.text.removeprefix(old.text).encode())
        for name, suite in project.suites.items():
            verb = "added" if name in adding else "kept "
            yield f"{verb} {suite.heading} in {_shown(project.file)}"
            for keys in wanted.values():
                if present.get(str(keys["kind"])) == suite:
                    yield from _differences(suite, keys)
            yield from _fill(suite, is_new=name in adding)
        if options.github:
            yield from _add_workflow(new)
    except OSError as error:
        raise SetupError(f"Cannot write {error.filename}: {error.strerror}.") from None
    yield f"\nNext: {_next_command(project)}"


def _differences(suite: Suite, asked: Keys) -> Iterator[str]:
    for key in _DESCRIBING_KEYS:
        if key in asked and asked[key] != getattr(suite, key):
            yield f"note  --{key} was not applied. To change the suite, edit '{key}' in its table."


def _fill(suite: Suite, *, is_new: bool) -> Iterator[str]:
    name = f"test_{suite.kind}_starter.py"
    starter = (resources.files("trivet.scaffold") / "starters" / name).read_text(encoding="utf-8")
    if isinstance(suite, DocsSuite) and (scan := (yield from _declare(suite))):
        # Not every site has a page at its root.
        starter = starter.replace('"./"', json.dumps(f".{quote(scan.first_page)}"))
    # A starter that the user has replaced with tests of their own does not come back.
    has_tests = any(suite.folder.rglob("*.py")) or any(suite.folder.rglob("*.feature"))
    if is_new or not has_tests or (suite.folder / name).exists():
        yield _write(suite.folder / name, starter)
    if isinstance(suite, FixedSuite) and suite.serve and not suite.build:
        page = suite.root / suite.serve / "index.html"
        if not page.is_file():
            yield (
                f"note  There is no {_shown(page)}. Build it before the tests run, "
                "or name its command as 'build' in the table."
            )


def _declare(suite: DocsSuite) -> Generator[str, None, FirstScan | None]:
    if not suite.declarations:
        return None
    file = suite.root / suite.declarations
    if os.path.lexists(file):
        yield f"kept  {_shown(file)}"
        return None
    try:
        scan = declare_diagrams(suite)
    except TrivetError as error:
        yield f"note  {_shown(file)} is not written yet. Mend this, then run `trivet init` again:"
        yield from (f"      {line}" for line in str(error).splitlines())
        return None
    yield f"wrote {_shown(file)} ({scan.summary})"
    yield from (f"note  {note}" for note in scan.notes)
    return scan


def _add_workflow(pyproject: Pyproject) -> Iterator[str]:
    repository = repository_of(pyproject.file.parent) or pyproject.file.parent
    file = repository / github_workflow.PATH
    wanted = github_workflow.Workflow(pyproject, repository, installed_from())
    text = wanted.text()
    yield _write(file, text)
    if file.read_bytes() != text.encode():
        yield "note  To get a workflow for today's suites, delete that file and run this again."
    elif wanted.lacks_source:
        yield (
            "note  This copy of Trivet came from a local folder, which CI cannot reach. Set the "
            "repository variable TRIVET_SOURCE to git+URL of Trivet's repository."
        )


def _write(file: Path, text: str) -> str:
    if os.path.lexists(file):
        return f"kept  {_shown(file)}"
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as stream:
        stream.write(text.encode())
    return f"wrote {_shown(file)}"


def _next_command(project: Project) -> str:
    for suite in project.suites.values():
        declarations = suite.declarations if isinstance(suite, DocsSuite) else None
        if declarations and not (suite.root / declarations).exists():
            return "mend what the note names, and run `trivet init` again."
    return shlex.join(["pytest", *(_shown(suite.folder) for suite in project.suites.values())])


def _shown(path: Path) -> str:
    return os.path.relpath(path)
