"""Adding suites to `pyproject.toml`, at its end, so that every byte already there stays."""

import tomllib
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tomlkit

from trivet.config.project import Project, parse_project
from trivet.errors import ConfigError

Keys = dict[str, str | bool]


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
            raise ConfigError(f"{file}: not TOML in UTF-8: {error}") from None

    @property
    def project(self) -> Project:
        return parse_project(self.file, self.settings.get("tool", {}).get(self._spelling, {}))

    def with_suites(self, suites: dict[str, Keys]) -> Self:
        if not suites:
            return self
        tables = tomlkit.dumps({"tool": {self._spelling: {"suites": suites}}})
        gap = "\n" if self.text.endswith("\n") else "\n\n"
        newline = "\r\n" if "\r\n" in self.text else "\n"
        text = self.text + (gap + tables if self.text else tables).replace("\n", newline)
        try:
            return type(self)(self.file, text, tomllib.loads(text))
        except tomllib.TOMLDecodeError:
            raise ConfigError(
                f"{self.file}: an inline table cannot be added to. Add these keys to it:\n{tables}"
            ) from None

    @property
    def _spelling(self) -> str:
        return next((n for n in self.settings.get("tool", {}) if n.lower() == "trivet"), "trivet")


def has_bom(file: Path) -> bool:
    """pytest refuses a `pyproject.toml` that begins with a byte order mark."""
    return file.is_file() and file.read_bytes().startswith(BOM_UTF8)
