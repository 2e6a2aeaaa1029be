"""Loads and validates the whole `[tool.trivet]` section of `pyproject.toml`."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from trivet.config.application import AppSuite
from trivet.config.base import Section, as_config_error
from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite
from trivet.config.live import LiveSuite
from trivet.config.locate import find_settings
from trivet.config.stories import StoriesSettings
from trivet.errors import ConfigError
from trivet.support.text import did_you_mean

Suite = FixedSuite | LiveSuite | DocsSuite
KINDS: dict[str, type[Suite]] = {"fixed": FixedSuite, "live": LiveSuite, "docs": DocsSuite}


def has_own_servers(suite: Suite | None) -> bool:
    return isinstance(suite, AppSuite) and suite.own_servers


class _TrivetSection(Section):
    suites: dict[str, dict[str, Any]] = {}  # noqa: RUF012 (pydantic copies defaults)
    stories: StoriesSettings = Field(default_factory=StoriesSettings)


@dataclass(frozen=True)
class Project:
    file: Path
    suites: dict[str, Suite]
    stories: StoriesSettings

    @property
    def root(self) -> Path:
        return self.file.parent

    def secret_values(self) -> list[str]:
        return [value for suite in self.suites.values() for value in suite.secret_values()]

    def require_folders(self) -> None:
        """Reject a misspelt folder, since the suite's tests would run without Trivet's checks."""
        for suite in self.suites.values():
            if not suite.folder.is_dir():
                others = suite.folder.parent.glob("[!.]*/")
                raise ConfigError(
                    f"{self.file}: tool.trivet.suites.{suite.name}.tests: there is no folder "
                    f"'{suite.tests}'. {did_you_mean(suite.folder.name, (p.name for p in others))}"
                )

    def suite_named(self, name: str) -> Suite:
        if name not in self.suites:
            raise ConfigError(f"{self.file}: no suite '{name}'. {did_you_mean(name, self.suites)}")
        return self.suites[name]

    def suite_holding(self, path: Path) -> Suite | None:
        # A test linked into a suite's folder belongs to it, as does one reached by a symlink.
        for spelling in (path, path.resolve()):
            for suite in self.suites.values():
                if spelling.is_relative_to(suite.folder):
                    return suite
        return None


def load_project(start: Path) -> Project | None:
    """Return the nearest project at or above `start`, or None if there is none."""
    found = find_settings(start.resolve())
    if found:
        return parse_project(*found)
    return None


def require_project(start: Path) -> Project:
    project = load_project(start)
    if project:
        return project
    raise ConfigError(f"No pyproject.toml at or above {start} has a [tool.trivet] section.")


def parse_project(file: Path, section: Any) -> Project:
    try:
        top = _TrivetSection.model_validate(section)
    except ValidationError as error:
        raise as_config_error(error, file, ["tool", "trivet"]) from None
    suites = {name: _parse_suite(file, name, keys) for name, keys in top.suites.items()}
    for inner, outer in permutations(suites.values(), 2):
        if inner.folder.is_relative_to(outer.folder):
            raise ConfigError(
                f"{file}: tool.trivet.suites.{inner.name}.tests: '{inner.tests}' lies within "
                f"the folder of suite '{outer.name}'. Give each suite a folder of its own."
            )
        are_sites = isinstance(inner, DocsSuite) and isinstance(outer, DocsSuite)
        if are_sites and inner.known and outer.known and Path(inner.known) == Path(outer.known):
            raise ConfigError(
                f"{file}: tool.trivet.suites.{inner.name}.known: suite '{outer.name}' uses "
                f"'{inner.known}' too. Give each docs suite a file of its own."
            )
    return Project(file, suites, top.stories)


def _parse_suite(file: Path, name: str, keys: dict[str, Any]) -> Suite:
    within = ["tool", "trivet", "suites", name]
    kind = str(keys.get("kind", "")).strip().lower()
    if kind not in KINDS:
        reason = f"unknown kind {keys['kind']!r}" if "kind" in keys else "this key is required"
        raise ConfigError(f"{file}: {'.'.join(within)}.kind: {reason}. {did_you_mean(kind, KINDS)}")
    context = {"name": name, "root": file.parent}
    try:
        return KINDS[kind].model_validate({**keys, "kind": kind}, context=context)
    except ValidationError as error:
        raise as_config_error(error, file, within) from None
