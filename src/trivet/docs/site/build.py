"""Builds a site, or accepts one that is already built."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from pydantic import BaseModel

from trivet.config.base import expand, expand_command
from trivet.config.docs import DocsSuite, Generator
from trivet.dependencies.mkdocs_packages import mkdocs_install_hint
from trivet.dependencies.npm_cache import NODE_CACHE, cache_folder, driver_cache
from trivet.docs.site import snippet_recorder
from trivet.docs.site.build_output import BuildWarning, mkdocs_warning, place_of, warnings_in
from trivet.docs.site.find_config import resolve_target
from trivet.docs.site.generators import TITLES, generator_of, project_of, require_installed
from trivet.docs.site.match_sources import match_sources
from trivet.docs.site.source_lines import MarkdownSettings, PageSource, SourceFinder, read_source
from trivet.errors import ConfigError, SetupError
from trivet.findings import Code, Finding
from trivet.hosting import LOOPBACK, processes, readiness
from trivet.run.cleanup import Command
from trivet.run.run import Run

_MKDOCS = "from trivet.docs.site.mkdocs_subprocess import main; main()"
_SCRIPTS = {
    "mkdocs": _MKDOCS,
    # That module makes every import of MkDocs import ProperDocs, as the command itself does.
    "properdocs": f"import properdocs.replacement; {_MKDOCS}",
    "zensical": "from trivet.docs.site.zensical_subprocess import main; main()",
}


class Build(BaseModel, frozen=True):
    folder: Path
    port: int
    """The port in the TRIVET_SITE_URL that the build was given."""
    config: Path | None = None
    site_url: str | None = None
    written: dict[str, PageSource] = {}
    """The source of each page, by the path of its built file."""
    hooks: tuple[Path, ...] = ()
    docs_dir: Path | None = None
    """The folder of the pages' sources, if it is known."""
    failures: tuple[Finding, ...] = ()
    """Why there are no pages to check."""
    is_built: bool = True
    warnings: tuple[BuildWarning, ...] = ()
    """Those that `strict` makes findings."""
    missing_snippets: tuple[str, ...] = ()
    markdown: MarkdownSettings = MarkdownSettings()

    def sources(self) -> SourceFinder:
        return SourceFinder(self.config, self.hooks, list(self.written.values()), self.markdown)


class _Notes(BaseModel):
    """What a generator's subprocess says about its build."""

    pages: dict[str, PageSource] = {}
    problems: list[str] = []
    failure: str = ""
    cannot_run: str = ""
    is_built: bool = False
    has_warned: bool = False
    folder: Path = Path()
    site_url: str | None = None
    docs_dir: Path = Path()
    hooks: tuple[Path, ...] = ()
    missing_snippets: tuple[str, ...] = ()
    markdown: MarkdownSettings = MarkdownSettings()


def build_site(suite: DocsSuite, run: Run) -> Build:
    port = readiness.free_port()
    values = {"port": str(port), "run_id": run.id, "workdir": str(run.workdir)}
    env = {"TRIVET_SITE_URL": f"http://{LOOPBACK}:{port}/"}
    # The scan has moved these, but a build may keep a cache there from one run to the next.
    env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), tempfile.gettempdir())
    if os.environ.get(NODE_CACHE) == driver_cache():
        env[NODE_CACHE] = ""
    if suite.offline:
        env["TRIVET_OFFLINE"] = "1"
    if suite.mermaid:
        env["TRIVET_MERMAID"] = str(suite.root / suite.mermaid)
    docs_dir = (suite.root / suite.sources).resolve() if suite.sources else None
    warnings = []
    recorder = run.file(f"{suite.name}-snippets")
    if suite.build:
        line = expand_command(suite.build, values)
        command = Command(line, str(suite.root), env | _with_snippet_recorder(recorder))
        process = processes.run_to_end(run, f"{suite.name}'s build", command, check=False)
        if process.exit_code() != 0:
            failure = Finding(code=Code.BUILD_FAILED, message=process.describe())
            return Build(folder=run.workdir, port=port, failures=(failure,), is_built=False)
        if _is_strict(suite):
            warnings = warnings_in(process.log, suite.root, docs_dir)
    target = resolve_target(suite.root / expand(suite.config, values))
    if target.is_dir():
        return Build(
            folder=target,
            port=port,
            site_url=suite.site_url,
            docs_dir=docs_dir,
            written=match_sources(docs_dir, target) if docs_dir else {},
            warnings=tuple(warnings),
            missing_snippets=tuple(read_source(recorder / snippet_recorder.NOTES).splitlines()),
        )
    if suite.sources:
        raise ConfigError(f"sources: only a built site needs this. {target.name} names its own.")
    generator = generator_of(target, suite.generator)
    notes, log = _run_generator(generator, suite, run, target, env)
    if not notes.is_built:
        failures = (_failure(generator, notes, target),)
        return Build(folder=run.workdir, port=port, failures=failures, is_built=False)
    if generator == "zensical":
        notes.pages = match_sources(notes.docs_dir, notes.folder)
        if _is_strict(suite):
            warnings += warnings_in(log, target.parent, notes.docs_dir)
    elif notes.has_warned:
        messages = list(filter(None, notes.problems)) or ["the build gave warnings"]
        warnings += [mkdocs_warning(message, notes.docs_dir) for message in messages]
    return Build(
        folder=notes.folder,
        port=port,
        config=target,
        site_url=notes.site_url or suite.site_url,
        written=notes.pages,
        hooks=notes.hooks,
        docs_dir=notes.docs_dir,
        warnings=tuple(warnings),
        missing_snippets=notes.missing_snippets,
        markdown=notes.markdown,
    )


def _with_snippet_recorder(folder: Path) -> dict[str, str]:
    """Return the variable that makes each Python list its missing snippets in `folder`."""
    folder.mkdir()
    shutil.copy(snippet_recorder.__file__, folder / "sitecustomize.py")
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths)}


def _is_strict(suite: DocsSuite) -> bool:
    return suite.strict and not any(rule.covers(Code.BUILD_FAILED, None) for rule in suite.ignore)


def _run_generator(
    generator: Generator, suite: DocsSuite, run: Run, config: Path, env: dict[str, str]
) -> tuple[_Notes, Path]:
    """Return the build's notes, and the file that holds its output."""
    require_installed(generator, config)
    notes_file, title = run.file(f"{suite.name}-notes.json"), TITLES[generator]
    request = {
        "config": str(config),
        "project": str(project_of(config)),
        "site_dir": str(run.file(f"{suite.name}-site")),
        "strict": _is_strict(suite),
        "notes": str(notes_file),
        "started_in": str(suite.root.resolve()),
        "caches": str(cache_folder() / "builds" / hashlib.sha256(os.fsencode(config)).hexdigest()),
    }
    # Without -B, a hook's bytecode would be written into the user's project.
    argv = [sys.executable, "-B", "-P", "-c", _SCRIPTS[generator], json.dumps(request)]
    command = Command.without_shell(argv, str(config.parent), env)
    process = processes.run_to_end(run, f"{suite.name}'s {title} build", command, check=False)
    if notes_file.exists():
        notes = _Notes.model_validate_json(notes_file.read_bytes())
    else:
        notes = _Notes(failure=f"{title} exited with {process.exit_code()}:\n{process.output()}")
    if notes.cannot_run:
        raise SetupError(notes.cannot_run)
    if not notes.is_built and generator != "zensical":
        reason = mkdocs_install_hint(config, process.output())
        if reason:
            raise SetupError(reason)
    return notes, process.log


def _failure(generator: Generator, notes: _Notes, config: Path) -> Finding:
    cause = "" if notes.failure.startswith("Aborted") else notes.failure
    message = " ".join([*notes.problems[-1:], cause]).strip() or notes.failure
    hint = f"Fix the error. Run `{generator} build` to see the whole output."
    place = place_of(mkdocs_warning(message, notes.docs_dir), SourceFinder(config, (), []))
    return place.on(Finding(code=Code.BUILD_FAILED, message=message, hint=hint))
