"""Generates a GitHub Actions workflow with one job for each suite."""

import json
import re
import shlex
import sys
from dataclasses import dataclass
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from trivet.config.docs import DocsSuite
from trivet.config.project import Suite
from trivet.dependencies.extras import DISTRIBUTION
from trivet.dependencies.mkdocs_packages import requirements_of
from trivet.docs.site.find_config import mkdocs_config_of
from trivet.docs.site.generators import generator_of
from trivet.scaffold.existing_tests import ExistingTests
from trivet.scaffold.project_files import Pyproject
from trivet.stories.find_files import features_in
from trivet.support.files import git_output

_FOR_TESTING = ("dev", "doc", "docs", "test", "tests", "testing")
_REQUIREMENTS = ("requirements*.txt", "*-requirements.txt", "doc*/requirements.txt")
_UNSET = "Set the repository variable TRIVET_SOURCE to git+URL of Trivet"


@dataclass(frozen=True)
class Workflow:
    pyproject: Pyproject
    repository: Path
    source: str | None
    """The URL that the jobs install Trivet from. If None, they use a repository variable."""

    @property
    def needs_source_variable(self) -> bool:
        return self.source is None and not self._is_locked

    def text(self) -> str:
        document: dict[str, Any] = {
            "name": "Trivet",
            "on": ["push", "pull_request"],
            "permissions": {"contents": "read"},
        }
        if not self._is_locked:
            document["env"] = {"TRIVET_SOURCE": self.source or "${{ vars.TRIVET_SOURCE }}"}
        if self._root != self.repository:
            document["defaults"] = {"run": {"working-directory": self._in_repository(".")}}
        jobs = document["jobs"] = {}
        for name, suite in self.pyproject.project.suites.items():
            job = re.sub(r"[^\w-]|^(?=[\d-])", "_", name, flags=re.ASCII)
            while job in jobs:
                job += "_"
            jobs[job] = self._job(job, suite)
        text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=1000)
        return text.replace("\n'on':", "\non:", 1)  # quoted, since YAML 1.1 reads it as true

    def _job(self, name: str, suite: Suite) -> dict[str, Any]:
        python = {"python-version": f"{sys.version_info.major}.{sys.version_info.minor}"}
        run = "uv run --no-sync " if self._uses_uv else ""
        tests = ExistingTests.read(self._root, suite.folder)
        engines = " ".join(["chromium", *tests.other_engines])
        pytest = ["pytest", suite.tests, f"--trivet-html=reports/{name}.html"]
        if tests.has_playwrights_flags:
            pytest.append("--tracing=retain-on-failure")  # the report's folder gets the traces
        commands = [
            *self._install_project(),
            *self._install_trivet(suite, tests),
            # Each Playwright has one Chromium. The runner's own Chrome changes every few weeks.
            f"{run}playwright install --with-deps --only-shell {engines}",
            run + shlex.join(pytest),
        ]
        suite_commands = f"{getattr(suite, 'build', '')} {getattr(suite, 'start', '')}"
        if re.search(r"\bnp[mx] ", suite_commands) and (self._root / "package.json").is_file():
            is_locked = (self._root / "package-lock.json").is_file()
            commands.insert(0, "npm ci" if is_locked else "npm install")
        # setup-uv has no tags for its major versions.
        setup = "astral-sh/setup-uv@v10.0.1" if self._uses_uv else "actions/setup-python@v7"
        restore_cache, save_cache = self._cache_steps(name, suite)
        artifact = {"name": f"trivet-{name}", "path": self._in_repository("reports")}
        steps = [
            {"uses": "actions/checkout@v7"},
            {"uses": setup, "with": python},
            *restore_cache,
            *({"run": command} for command in commands),
            *save_cache,
            {"uses": "actions/upload-artifact@v7", "if": "failure()", "with": artifact},
        ]
        return {"runs-on": "ubuntu-24.04", "timeout-minutes": 20, "steps": steps}

    def _cache_steps(self, job: str, suite: Suite) -> tuple[list[object], list[object]]:
        """There are two, since `actions/cache` alone saves nothing after a failure."""
        if not isinstance(suite, DocsSuite):
            return [], []
        folder = suite.cache_folder
        if not (folder and folder.is_relative_to(self.repository)):
            return [], []
        # GitHub never replaces a cache, so each run saves its own and restores the latest.
        prefix = f"trivet.{job}."
        inputs = {
            "path": folder.relative_to(self.repository).as_posix(),
            "key": prefix + "${{ github.run_id }}.${{ github.run_attempt }}",
        }
        restore = {"uses": "actions/cache/restore@v6", "with": inputs | {"restore-keys": prefix}}
        save = {"uses": "actions/cache/save@v6", "if": "${{ !cancelled() }}", "with": inputs}
        return [restore], [save]

    def _install_project(self) -> list[str]:
        settings = self.pyproject.settings
        project = settings.get("project", {})
        extras = [e for e in project.get("optional-dependencies", {}) if e in _FOR_TESTING]
        declared_groups = settings.get("dependency-groups", {})
        groups = [f"--group={group}" for group in declared_groups if group in _FOR_TESTING]
        if self._uses_uv and (project or self._lock.is_file()):
            sync = ["uv", "sync"]
            if self._lock.is_file():
                sync.append("--locked")
            return [shlex.join([*sync, *groups, *(f"--extra={extra}" for extra in extras)])]
        args = [*groups]
        for file in sorted(f for pattern in _REQUIREMENTS for f in self._root.glob(pattern)):
            if set(re.split(r"[-_.]", file.stem)) <= {"requirements", *_FOR_TESTING}:
                args += ["-r", file.relative_to(self._root).as_posix()]
        if "build-system" in settings or (self._root / "setup.py").is_file():
            args.append(_with_extras(".", extras))
        else:
            args += project.get("dependencies", [])
            args += [each for extra in extras for each in project["optional-dependencies"][extra]]
        commands = []
        if self._uses_uv:
            commands.append("uv venv")
        elif groups:
            commands.append("pip install --upgrade pip")  # groups need pip 25.1 or later
        if args:
            commands.append(f"{self._pip} install {shlex.join(args)}")
        return commands

    def _install_trivet(self, suite: Suite, tests: ExistingTests) -> list[str]:
        args = []
        if not self._is_locked:
            name = _with_extras(DISTRIBUTION, _extras_for(suite))
            args.append(f'"{name} @ ${{TRIVET_SOURCE:?{_UNSET}}}"')
        if not self._locks("playwright"):
            args.append(f"playwright=={version('playwright')}")
        args += [plugin for plugin in tests.plugins if not self._locks(plugin)]
        if isinstance(suite, DocsSuite):
            args += _site_packages(suite)
        if not args:
            return []
        return [f"{self._pip} install {' '.join(args)}"]

    def _in_repository(self, path: str) -> str:
        return (self._root / path).relative_to(self.repository).as_posix()

    @property
    def _root(self) -> Path:
        return self.pyproject.file.parent

    @property
    def _lock(self) -> Path:
        """The project's `uv.lock`, or else the one at the top of its workspace."""
        own = self._root / "uv.lock"
        return own if own.is_file() else self.repository / "uv.lock"

    @property
    def _is_locked(self) -> bool:
        return self._locks(DISTRIBUTION)

    def _locks(self, package: str) -> bool:
        entry = f'name = "{package}"'.encode()
        return self._lock.is_file() and entry in self._lock.read_bytes()

    @property
    def _uses_uv(self) -> bool:
        is_configured = "uv" in self.pyproject.settings.get("tool", {})
        return is_configured or self._lock.is_file() or (self._root / "uv.toml").is_file()

    @property
    def _pip(self) -> str:
        return "uv pip" if self._uses_uv else "pip"


def _extras_for(suite: Suite) -> list[str]:
    extras = []
    if isinstance(suite, DocsSuite):
        extras.append("docs")
    if features_in(suite.folder):
        extras.append("stories")
    return extras


def _with_extras(package: str, extras: list[str]) -> str:
    if extras:
        return f"{package}[{','.join(extras)}]"
    return package


def _site_packages(suite: DocsSuite) -> list[str]:
    config = mkdocs_config_of(suite)
    if not config:
        return []
    generator = generator_of(config, suite.generator)
    if generator == "zensical":  # it has its own theme and plugins
        return [generator]
    packages = {generator, *(need.package for need in requirements_of(config))} - {"mkdocs"}
    return sorted(filter(None, packages - {DISTRIBUTION, "Markdown"}))


def installed_from() -> str | None:
    record = distribution(DISTRIBUTION).read_text("direct_url.json")
    if record:
        return shareable_source(json.loads(record))
    return None


def shareable_source(record: dict[str, Any]) -> str | None:
    """Return the URL from an installer's `direct_url.json`. For a local clone, use its origin."""
    url: str = record["url"]
    is_archive = "archive_info" in record
    if url.startswith("file:") and not is_archive:
        url = _origin_of(url2pathname(urlsplit(url).path))
    url = re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", url)
    if not url.startswith(("https://", "http://", "ssh://")):
        return None
    if urlsplit(url).query:  # it may be a token, without which the URL would not work
        return None
    url = re.sub(r"^(https?://)[^/]*@", r"\1", url)  # keep credentials out of a committed file
    if is_archive:
        return url
    revision = record.get("vcs_info", {}).get("commit_id")
    if revision:
        url += f"@{revision}"
    if "subdirectory" in record:
        url += f"#subdirectory={record['subdirectory']}"
    return f"git+{url}"


def _origin_of(folder: str) -> str:
    if not Path(folder, ".git").exists():
        return ""
    # With --git-dir, a copy inside the user's repository is not mistaken for a clone of it.
    args = [f"--git-dir={folder}/.git", "config", "--local", "remote.origin.url"]
    return git_output(None, *args).decode().strip()
