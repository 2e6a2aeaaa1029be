"""Finds out whether a theme asks for a newer Mermaid than the pinned one."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from trivet.renderers.mermaid.cdn_urls import PINNED_VERSION

_THEME_PACKAGES = ("material", "zensical_ui", "zensical")
# For a Zensical project in an environment without Zensical, such as a pre-commit hook's.
_ZENSICAL_MAJOR = 12


def newer_major(theme_folders: Iterable[Path], at_least: int = 0) -> str | None:
    """Return the major version that the themes' scripts load, if the pinned one is older."""
    bundles = (f for folder in theme_folders for f in folder.glob("assets/javascripts/bundle*.js"))
    asked = [int(n) for file in bundles for n in re.findall(rb"/mermaid@(\d+)", file.read_bytes())]
    newest = max([at_least, *asked])
    return str(newest) if newest > int(PINNED_VERSION.partition(".")[0]) else None


def newer_major_for(project: Path) -> str | None:
    """Consider every installed theme, since Zensical builds from mkdocs.yml too."""
    specs = filter(None, map(find_spec, _THEME_PACKAGES))
    folders = [
        Path(f, "templates") for spec in specs for f in spec.submodule_search_locations or ()
    ]
    is_zensical = any(
        (folder / "zensical.toml").is_file() for folder in (project, *project.parents)
    )
    return newer_major(folders, _ZENSICAL_MAJOR if is_zensical else 0)
