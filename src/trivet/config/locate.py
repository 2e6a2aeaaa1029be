"""Finds `[tool.trivet]`. Every pytest run imports this file, so it loads no other library."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from trivet.errors import ConfigError


def find_one_project(paths: Iterable[Path]) -> tuple[Path, Any] | None:
    """Return `find_settings` for these files and folders, which must all be in one project."""
    folders = {path if path.is_dir() else path.parent for path in paths}
    found = dict(filter(None, (find_settings(folder.resolve()) for folder in folders)))
    if len(found) > 1:
        files = " and ".join(sorted(map(str, found)))
        raise ConfigError(f"{files} each have a [tool.trivet] section. Run one project at a time.")
    return next(iter(found.items()), None)


def find_settings(start: Path) -> tuple[Path, Any] | None:
    """Return the nearest `pyproject.toml` with `[tool.trivet]`, going up, and that section."""
    for folder in (start, *start.parents):
        file = folder / "pyproject.toml"
        if not file.is_file() or b"trivet" not in file.read_bytes().lower():
            continue
        try:
            tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool", {})
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ConfigError(f"{file}: not TOML in UTF-8: {error}") from None
        for name, section in tools.items():
            if name.lower() == "trivet":
                return file, section
    return None
