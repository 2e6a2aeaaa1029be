"""Checks the machine and the project, and gives the command that fixes each error."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from playwright.sync_api import sync_playwright
from yaml.constructor import ConstructorError

from trivet.browser.install import browser_version
from trivet.config.base import GUARDABLE_ENGINES
from trivet.config.docs import DocsSuite
from trivet.config.live import LiveSuite
from trivet.config.project import Project, Suite, load_project
from trivet.dependencies.extras import install_line, missing_packages
from trivet.dependencies.mkdocs_packages import missing_requirements, read_config
from trivet.docs.site.declarations import read_declarations
from trivet.docs.site.find_config import mkdocs_config_of
from trivet.docs.site.generators import TITLES, generator_of
from trivet.errors import ConfigError, SetupError
from trivet.live.drivers import stack_class
from trivet.scaffold.existing_tests import ExistingTests
from trivet.scaffold.project_files import has_bom, mkdocs_config_in
from trivet.stories.find_files import features_in
from trivet.support import shell

_PURPOSES = {"docs": "to build MkDocs sites", "stories": "to run stories"}


@dataclass(frozen=True)
class Diagnosis:
    state: Literal["ok", "note", "error"]
    subject: str
    message: str
    fix: str = ""


def diagnose(folder: Path) -> Iterator[Diagnosis]:
    yield _browser()
    yield _npm()
    try:
        project = load_project(folder)
        suites = list(project.suites.values()) if project else []
        sites = [suite for suite in suites if isinstance(suite, DocsSuite)]
        found = {mkdocs_config_of(suite): suite.generator for suite in sites}
        found = found or {mkdocs_config_in(folder): None}
    except ConfigError as error:
        yield _extra("docs", is_needed=False)
        yield _extra("stories", is_needed=False)
        yield Diagnosis("error", "configuration", str(error), "edit the file that is named above")
        return
    generators = {file: generator_of(file, chosen) for file, chosen in found.items() if file}
    configs = [config for config, generator in generators.items() if generator == "mkdocs"]
    # Only MkDocs itself counts here. A missing theme is reported with the site's packages.
    yield _extra("docs", is_needed=bool(configs) and not find_spec("mkdocs"))
    yield _extra("stories", is_needed=any(features_in(suite.folder) for suite in suites))
    yield from _configuration(project)
    yield from dict.fromkeys(each for suite in suites for each in diagnose_tests(suite))
    yield from _other_browsers([ExistingTests.read(suite.root, suite.folder) for suite in suites])
    if find_spec("mkdocs_get_deps"):
        yield from map(_site, configs)
    for generator in sorted(set(generators.values()) - {"mkdocs"}):
        if find_spec(generator):
            yield Diagnosis("ok", TITLES[generator], "Installed")
        else:
            message = "Not installed. It is needed to build the site."
            yield Diagnosis("error", TITLES[generator], message, install_line([generator]))


def _browser() -> Diagnosis:
    try:
        return Diagnosis("ok", "browser", f"Chromium {browser_version()}")
    except SetupError as error:
        message = str(error).partition("\n")[0]
        fix = "trivet install-browser"
        if os.environ.get("TRIVET_BROWSER"):
            fix = f"unset TRIVET_BROWSER; {fix}"
        elif "did not start" in message:
            fix = f"{shell.quote(sys.executable)} -m playwright install --with-deps chromium"
        return Diagnosis("error", "browser", message, fix)


def _other_browsers(suites: list[ExistingTests]) -> Iterator[Diagnosis]:
    engines = sorted({engine for tests in suites for engine in tests.other_engines})
    if not engines:
        return
    with sync_playwright() as playwright:
        paths = {engine: playwright[engine].executable_path for engine in engines}
    for engine, path in paths.items():
        if Path(path).exists():
            yield Diagnosis("ok", engine, path)
            continue
        is_needed = any(tests.always_uses(engine) for tests in suites)
        message = "The project's tests can use it, and Playwright's build is not installed."
        fix = f"{shell.quote(sys.executable)} -m playwright install --with-deps {engine}"
        yield Diagnosis("error" if is_needed else "note", engine, message, fix)


def diagnose_tests(suite: Suite) -> Iterator[Diagnosis]:
    """Check what a suite's tests need for WebKit, for the async API and for pytest-django."""
    tests = ExistingTests.read(suite.root, suite.folder)
    if "webkit" in tests.other_engines and suite.guards("webkit"):
        message = "The network guard cannot hold it, so a run that uses it is refused."
        fix = f"add guard = {json.dumps(GUARDABLE_ENGINES)} to {suite.heading}"
        yield Diagnosis("error" if tests.always_uses("webkit") else "note", "WebKit", message, fix)
    elif "webkit" in tests.other_engines:
        yield Diagnosis("ok", "WebKit", "Its pages are watched for errors, and run unguarded.")
    if tests.is_async:
        yield from _async_tests(tests)
    if tests.uses_pytest_django:
        yield _django(tests)


def _async_tests(tests: ExistingTests) -> list[Diagnosis]:
    subject, problems = "async tests", []
    if tests.needs_async_fixtures and not find_spec("pytest_playwright_asyncio"):
        message = "They take `page` or the like, and pytest-playwright's is not async."
        fix = install_line(["pytest-playwright-asyncio"])
        problems.append(Diagnosis("error", subject, message, fix))
    if tests.needs_async_fixtures and not tests.sets_loop_scope:
        message = "They hang unless they share the event loop of pytest-playwright-asyncio."
        fix = "set asyncio_default_test_loop_scope to session in pytest's settings"
        problems.append(Diagnosis("error", subject, message, fix))
    return problems or [Diagnosis("ok", subject, "Their pages are guarded and watched too.")]


def _django(tests: ExistingTests) -> Diagnosis:
    subject = "pytest-django"
    if not find_spec("pytest_django"):
        return Diagnosis("error", subject, "Not installed.", install_line([subject]))
    if not tests.has_django_settings:
        module = tests.django_settings_of_manage_py or "your settings module"
        fix = f"set DJANGO_SETTINGS_MODULE to {module} in pytest's settings"
        return Diagnosis("error", subject, "It has no settings, so it skips its tests.", fix)
    message = "Trivet sets DJANGO_ALLOW_ASYNC_UNSAFE, so tests can use the database beside a page."
    return Diagnosis("ok", subject, message)


def _npm() -> Diagnosis:
    npm = shutil.which("npm")
    if npm:
        return Diagnosis("ok", "npm", npm)
    message = "Not found. It is optional: packages then come from your registry or their CDN."
    fix = "brew install node" if sys.platform == "darwin" else "sudo apt-get install npm"
    return Diagnosis("note", "npm", message, fix)


def _extra(name: str, *, is_needed: bool) -> Diagnosis:
    subject = f"extra '{name}'"
    absent = missing_packages(name)
    if not absent:
        return Diagnosis("ok", subject, "Installed")
    message = f"Not installed. It is needed {_PURPOSES[name]}."
    return Diagnosis("error" if is_needed else "note", subject, message, install_line(absent))


def _configuration(project: Project | None) -> Iterator[Diagnosis]:
    if not project or not project.suites:
        message = "No suite is configured. `trivet docs` works without one."
        yield Diagnosis("note", "configuration", message, "trivet init")
        return
    if has_bom(project.file):
        message = f"{project.file} begins with a byte order mark, which pytest cannot parse."
        fix = shell.join(["perl", "-i", "-pe", r"s/^\xEF\xBB\xBF//", str(project.file)])
        yield Diagnosis("error", "configuration", message, fix)
    else:
        yield Diagnosis("ok", "configuration", str(project.file))
    try:
        project.require_folders()
    except ConfigError as error:
        yield Diagnosis("error", "configuration", str(error), "correct it, or run `trivet init`")
    for suite in project.suites.values():
        subject = f"suite '{suite.name}'"
        errors = [Diagnosis("error", subject, *problem) for problem in _problems_of(suite)]
        yield from errors
        if not errors and suite.folder.is_dir():
            yield Diagnosis("ok", subject, f"{suite.kind}, in {suite.tests}")


def _problems_of(suite: Suite) -> Iterator[tuple[str, str]]:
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
        program = _program_in(getattr(suite, key) or "")
        if program and "PATH" not in suite.env and not _is_on_path(program):
            yield f"'{key}' runs {program}, which is not on PATH.", f"install it, or {edit(key)}"
    if isinstance(suite, LiveSuite):
        try:
            _check_container_tools(suite)
        except (ConfigError, SetupError) as error:
            yield str(error), f"provide it, or {edit('driver')}"


def _check_container_tools(suite: LiveSuite) -> None:
    """Raise if the default surface's driver is `compose` or `kind`, and lacks something."""
    name, surface = next(iter(suite.surfaces.items()), (None, suite))
    if stack_class(surface.driver or suite.driver):
        default = suite.on(name)
        containers = stack_class(default.driver)
        if containers:
            containers.check_prerequisites(default)


def _program_in(command: str) -> str | None:
    """Return the command's first word, if it is a plain program name."""
    word = next(iter(command.split()), "")
    is_builtin = word in ("cd", "eval", "exec", "export", "for", "if", "set", "source", "trap")
    if is_builtin or not word.replace("-", "_").isidentifier():
        return None  # the shell or an earlier step may supply it
    return word


def _is_on_path(program: str) -> bool:
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return shutil.which(program, path=search) is not None


def _site(config: Path) -> Diagnosis:
    try:
        read_config(config)
    except ConfigError as error:
        # MkDocs accepts some YAML tags that Trivet cannot read without running code.
        if isinstance(error.__cause__, ConstructorError):
            return Diagnosis("note", "MkDocs", str(error), "trivet docs")
        return Diagnosis("error", "MkDocs", str(error), f"edit {config}")
    absent = missing_requirements(config)
    if absent:
        return Diagnosis("error", "MkDocs", *absent)
    return Diagnosis("ok", "MkDocs", f"Everything that {config.name} names is installed")
