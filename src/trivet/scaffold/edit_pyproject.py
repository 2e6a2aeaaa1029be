"""Appends suites to `pyproject.toml`, leaving its existing text unchanged."""

import tomllib
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tomlkit

from trivet.config.project import Project, parse_project
from trivet.errors import ConfigError

SuiteSettings = dict[str, str | bool | list[str]]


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
        gap = "\n" if self.text.endswith("\n") else "\n\n"
        newline = "\r\n" if "\r\n" in self.text else "\n"
        text = self.text + (gap + sections if self.text else sections).replace("\n", newline)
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
