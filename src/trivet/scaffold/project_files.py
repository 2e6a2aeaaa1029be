"""Finds a project's root and its files, and appends suites to its `pyproject.toml`."""

import tomllib
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tomlkit

from trivet.config.locate import find_settings
from trivet.config.project import Project, parse_project
from trivet.docs.site.find_config import config_in
from trivet.errors import ConfigError

_NAMES = ("zensical.toml", "properdocs.y*ml", "mkdocs.y*ml")
_BELOW = [f"{folder}/{name}" for folder in ("doc*", "*") for name in _NAMES]

SuiteSettings = dict[str, str | bool | list[str] | dict[str, str | list[str]]]


def repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def root_of(start: Path) -> Path:
    """Return the nearest folder in the repository that has a `pyproject.toml`, or else `start`."""
    top = repository_of(start)
    if top is None:
        found = find_settings(start)
        top = found[0].parent if found else start
    within = (folder for folder in (start, *start.parents) if folder.is_relative_to(top))
    return next((folder for folder in within if (folder / "pyproject.toml").is_file()), start)


def mkdocs_config_in(*folders: Path) -> Path | None:
    """Find a MkDocs config in these folders, or else a `mkdocs.yml` one level below them."""
    for folder in folders:
        config = config_in(folder)
        if config:
            return config
    return next(iter(mkdocs_configs_below(*folders)), None)


def mkdocs_configs_below(*folders: Path) -> list[Path]:
    below = (file for glob in _BELOW for folder in folders for file in sorted(folder.glob(glob)))
    return list(dict.fromkeys(below))


@dataclass(frozen=True)
class Pyproject:
    file: Path
    text: str
    settings: dict[str, Any]

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            text = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
            return cls(file, text, tomllib.loads(text))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ConfigError(f"{file} is not valid TOML in UTF-8: {error}") from None

    @property
    def project(self) -> Project:
        return parse_project(self.file, self.settings.get("tool", {}).get(self._section_name, {}))

    def with_suites(self, suites: dict[str, SuiteSettings]) -> Self:
        if not suites:
            return self
        sections = tomlkit.dumps({"tool": {self._section_name: {"suites": suites}}})
        text = self.text
        newline = "\r\n" if "\r\n" in text else "\n"
        if text and not text.endswith("\n"):
            text += newline
        if text:
            text += newline
        text += sections.replace("\n", newline)
        try:
            return type(self)(self.file, text, tomllib.loads(text))
        except tomllib.TOMLDecodeError:
            reason = f"Trivet cannot add to an inline table in {self.file}."
            raise ConfigError(f"{reason} Add these settings yourself:\n{sections}") from None

    @property
    def _section_name(self) -> str:
        return next((n for n in self.settings.get("tool", {}) if n.lower() == "trivet"), "trivet")


def has_bom(file: Path) -> bool:
    """Whether the file begins with a byte order mark, which pytest cannot parse."""
    return file.is_file() and file.read_bytes().startswith(BOM_UTF8)
