"""Getting a built site: from MkDocs, from a command, or as it is."""

import hashlib
import json
import os
import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

from trivet.config.docs import DocsSuite
from trivet.config.placeholders import expand, expand_command
from trivet.dependencies.extras import require_extra
from trivet.dependencies.mkdocs_packages import mkdocs_install_hint
from trivet.dependencies.npm_cache import cache_folder
from trivet.docs.result import DocsFinding
from trivet.docs.site.find_config import resolve_target
from trivet.docs.site.source_lines import PageSource, SourceFinder
from trivet.errors import SetupError
from trivet.findings import Code
from trivet.hosting import LOOPBACK, ports, processes
from trivet.run.command import Command
from trivet.run.run import Run

_QUOTED = re.compile(r"'([^'\n]+)'")


class Build(BaseModel, frozen=True):
    folder: Path
    port: int
    """The port that the build was told of, in TRIVET_SITE_URL."""
    config: Path | None = None
    site_url: str | None = None
    written: dict[str, PageSource] = {}
    """How each page was written, by the path of its built file."""
    hooks: tuple[Path, ...] = ()
    failures: tuple[DocsFinding, ...] = ()

    def sources(self) -> SourceFinder:
        return SourceFinder(self.config, self.hooks, list(self.written.values()))


class _Notes(BaseModel):
    pages: dict[str, PageSource] = {}
    problems: list[str] = []
    failure: str = ""
    cannot_run: str = ""
    is_built: bool = False
    site_url: str | None = None
    docs_dir: Path = Path()
    hooks: tuple[Path, ...] = ()


def build_site(suite: DocsSuite, run: Run) -> Build:
    port = ports.free_port()
    values = {"port": str(port), "run_id": run.id, "workdir": str(run.workdir)}
    env = {"TRIVET_SITE_URL": f"http://{LOOPBACK}:{port}/"}
    env |= {"TRIVET_OFFLINE": "1"} if suite.offline else {}
    env |= {"TRIVET_MERMAID": str(suite.root / suite.mermaid)} if suite.mermaid else {}
    if suite.build:
        command = Command(expand_command(suite.build, values), str(suite.root), env)
        process = processes.run_to_end(run, f"{suite.name}'s build", command, check=False)
        if process.exit_code() != 0:
            failure = DocsFinding(code=Code.BUILD_FAILED, message=process.describe())
            return Build(folder=run.workdir, port=port, failures=(failure,))
    target = resolve_target(suite.root / expand(suite.config, values))
    if target.is_dir():
        return Build(folder=target, port=port, site_url=suite.site_url)
    folder = run.file(f"{suite.name}-site")
    notes = _run_mkdocs(suite, run, target, folder, env)
    return Build(
        folder=folder,
        port=port,
        config=target,
        site_url=notes.site_url or suite.site_url,
        written=notes.pages,
        hooks=notes.hooks,
        failures=() if notes.is_built else _failures(notes, target),
    )


def _run_mkdocs(
    suite: DocsSuite, run: Run, config: Path, site: Path, env: dict[str, str]
) -> _Notes:
    if not find_spec("mkdocs"):
        require_extra("docs")
    notes_file = run.file(f"{suite.name}-notes.json")
    tolerates_warnings = any(rule.covers(Code.BUILD_FAILED, None) for rule in suite.ignore)
    order = {
        "config": str(config),
        "site_dir": str(site),
        "strict": suite.strict and not tolerates_warnings,
        "notes": str(notes_file),
        "started_in": str(suite.root.resolve()),
        "caches": str(cache_folder() / "builds" / hashlib.sha256(os.fsencode(config)).hexdigest()),
    }
    # -B: a hook's bytecode would land in the user's tree.
    start = [
        sys.executable,
        "-B",
        "-P",
        "-c",
        "from trivet.docs.site.mkdocs_subprocess import main; main()",
    ]
    command = Command(shlex.join([*start, json.dumps(order)]), str(config.parent), env)
    process = processes.run_to_end(run, f"{suite.name}'s MkDocs build", command, check=False)
    if notes_file.exists():
        notes = _Notes.model_validate_json(notes_file.read_bytes())
    else:
        notes = _Notes(failure=f"MkDocs exited with {process.exit_code()}:\n{process.output()}")
    if not notes.is_built and (
        reason := notes.cannot_run or mkdocs_install_hint(config, process.output())
    ):
        raise SetupError(reason)
    return notes


def _failures(notes: _Notes, config: Path) -> tuple[DocsFinding, ...]:
    only_warned = "strict" in notes.failure.lower() and notes.failure.startswith("Aborted")
    hint = "Mend it, or check the site as it is with --no-strict."
    if only_warned:
        messages = notes.problems
    else:
        hint = "Mend it; `mkdocs build` shows the whole output."
        cause = "" if notes.failure.startswith("Aborted") else notes.failure
        messages = [" ".join([*notes.problems[-1:], cause]).strip()]
    sources = SourceFinder(config, (), [])
    findings = []
    for message in filter(None, messages) if any(messages) else [notes.failure]:
        names = _QUOTED.findall(message)
        file = notes.docs_dir / names[0] if names and len(names[0]) < 250 else None
        if file and file.is_file():
            place = sources.mention([file], names[1:2]) or sources.place(file, 1)
        elif line := re.search(rf'in "{re.escape(str(config))}", line (\d+)', message):
            place = sources.place(config, int(line[1]))
        else:
            place = sources.mention([config], names)
        findings.append(place.on(DocsFinding(code=Code.BUILD_FAILED, message=message, hint=hint)))
    return tuple(findings)
