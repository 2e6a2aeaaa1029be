"""Checking the machine and the project, with the command that mends each fault."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from yaml.constructor import ConstructorError

from trivet.adopt.survey import mkdocs_config_in, mkdocs_config_of
from trivet.adopt.tables import has_bom
from trivet.browser.install import browser_version
from trivet.config.application import AppSuite
from trivet.config.docs import DocsSuite
from trivet.config.project import Project, Suite, load_project
from trivet.docs.declarations import read_declarations
from trivet.errors import ConfigError, SetupError
from trivet.missing.extras import lacking
from trivet.missing.installer import install_line
from trivet.missing.mkdocs import absent_from, settings_in


@dataclass(frozen=True)
class Checkup:
    state: Literal["ok", "note", "fault"]
    subject: str
    message: str
    mend: str = ""


def examine(folder: Path) -> Iterator[Checkup]:
    yield _browser()
    yield _npm()
    try:
        project = load_project(folder)
        suites = list(project.suites.values()) if project else []
        sites = [suite for suite in suites if isinstance(suite, DocsSuite)]
        found = [mkdocs_config_of(suite) for suite in sites] or [mkdocs_config_in(folder)]
    except ConfigError as error:
        yield from _extras(needed=set())
        yield Checkup("fault", "configuration", str(error), "edit the file that is named above")
        return
    configs = [config for config in found if config]
    needs = {
        # Another theme needs MkDocs alone; Material is then named with the site's own packages.
        "docs": bool(configs) and not find_spec("mkdocs"),
        "stories": any(any(suite.folder.rglob("*.feature")) for suite in suites),
    }
    yield from _extras(needed={extra for extra, is_needed in needs.items() if is_needed})
    yield from _configuration(project)
    if find_spec("mkdocs_get_deps"):
        yield from map(_site, configs)


def _browser() -> Checkup:
    try:
        return Checkup("ok", "browser", f"Chromium {browser_version()}")
    except SetupError as error:
        message, mend = str(error).partition("\n")[0], "trivet install-browser"
        if os.environ.get("TRIVET_BROWSER"):
            mend = f"unset TRIVET_BROWSER; {mend}"
        elif "did not start" in message:
            mend = f"{shlex.quote(sys.executable)} -m playwright install --with-deps chromium"
        return Checkup("fault", "browser", message, mend)


def _npm() -> Checkup:
    if npm := shutil.which("npm"):
        return Checkup("ok", "npm", npm)
    message = "Not found. It is optional: without it, Mermaid is downloaded from its CDN."
    mend = "brew install node" if sys.platform == "darwin" else "sudo apt-get install npm"
    return Checkup("note", "npm", message, mend)


def _extras(needed: set[str]) -> Iterator[Checkup]:
    for extra, purpose in {"docs": "to build MkDocs sites", "stories": "to run stories"}.items():
        subject = f"extra '{extra}'"
        if absent := lacking(extra):
            message = f"Not installed. It is needed {purpose}."
            state: Literal["note", "fault"] = "fault" if extra in needed else "note"
            yield Checkup(state, subject, message, install_line(absent))
        else:
            yield Checkup("ok", subject, "Installed")


def _configuration(project: Project | None) -> Iterator[Checkup]:
    if not project or not project.suites:
        message = "No suite is configured. `trivet docs` needs none."
        yield Checkup("note", "configuration", message, "trivet init")
        return
    if has_bom(project.file):
        message = f"{project.file} begins with a byte order mark, which pytest refuses."
        mend = shlex.join(["perl", "-i", "-pe", r"s/^\xEF\xBB\xBF//", str(project.file)])
        yield Checkup("fault", "configuration", message, mend)
    else:
        yield Checkup("ok", "configuration", str(project.file))
    try:
        project.require_folders()
    except ConfigError as error:
        yield Checkup("fault", "configuration", str(error), "correct it, or run `trivet init`")
    for suite in project.suites.values():
        subject = f"suite '{suite.name}'"
        faults = [Checkup("fault", subject, *fault) for fault in _faults_of(suite)]
        yield from faults
        if not faults and suite.folder.is_dir():
            yield Checkup("ok", subject, f"{suite.kind}, in {suite.tests}")


def _faults_of(suite: Suite) -> Iterator[tuple[str, str]]:
    def edit(key: str) -> str:
        return f"edit '{key}' under {suite.heading}"

    if isinstance(suite, DocsSuite):
        if not suite.build and not (suite.root / suite.config).exists():
            yield f"There is no file {suite.config}.", edit("config")
        if suite.declarations and not (suite.root / suite.declarations).is_file():
            yield f"There is no file {suite.declarations}.", "trivet init"
        elif suite.declarations:
            try:
                read_declarations(suite.root / suite.declarations)
            except ConfigError as error:
                yield str(error), f"edit {suite.declarations}"
        return
    is_made_later = suite.build or suite.setup or "{" in (suite.serve or "")
    if suite.serve and not is_made_later and not (suite.root / suite.serve).is_dir():
        yield f"There is no folder {suite.serve}.", f"build it, or {edit('serve')}"
    for key in ("build", "setup", "start"):
        if program := _absent_program(suite, getattr(suite, key) or ""):
            yield f"'{key}' runs {program}, which is not on PATH.", f"install it, or {edit(key)}"


def _absent_program(suite: AppSuite, command: str) -> str | None:
    """Only for a plain first word: what the shell or an earlier step may supply is not judged."""
    word = next(iter(command.split()), "")
    is_builtin = word in ("cd", "eval", "exec", "export", "for", "if", "set", "source", "trap")
    if is_builtin or not word.replace("-", "_").isidentifier() or "PATH" in suite.env:
        return None
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return None if shutil.which(word, path=search) else word


def _site(config: Path) -> Checkup:
    try:
        settings_in(config)
    except ConfigError as error:
        # MkDocs itself takes more of YAML's tags than can be read without running them.
        if isinstance(error.__cause__, ConstructorError):
            return Checkup("note", "MkDocs", str(error), "trivet docs")
        return Checkup("fault", "MkDocs", str(error), f"edit {config}")
    if absent := absent_from(config):
        return Checkup("fault", "MkDocs", *absent)
    return Checkup("ok", "MkDocs", f"Nothing that {config.name} names is missing")
