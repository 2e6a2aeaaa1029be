"""Finds a project's root folder, its repository and its MkDocs config."""

from pathlib import Path

from trivet.config.docs import DocsSuite
from trivet.config.locate import find_settings
from trivet.docs.site.find_config import config_in

_BELOW = ("doc*/mkdocs.y*ml", "*/mkdocs.y*ml")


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
        if config := config_in(folder):
            return config
    below = (file for glob in _BELOW for folder in folders for file in sorted(folder.glob(glob)))
    return next(below, None)


def mkdocs_config_of(suite: DocsSuite) -> Path | None:
    """Return the suite's MkDocs config, or None if it tests a site that is already built."""
    path = suite.root / suite.config
    if path.is_dir():
        return config_in(path)
    return path if path.is_file() else None
