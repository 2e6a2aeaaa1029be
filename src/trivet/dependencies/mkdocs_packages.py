"""The plugins, themes and Markdown extensions that a MkDocs site names, and their packages."""

import tomllib
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from trivet.dependencies.extras import Environment, install_line
from trivet.errors import ConfigError

# A package's name cannot be guessed from a plugin's, and a wrong guess installs untrusted code.
# `mkdocs get-deps` downloads its catalog, so it cannot answer offline, and it does not say which
# package is for which name. These agree with that catalog, and the install line runs it for others.
_PACKAGES = {
    "theme": {"material": "mkdocs-material"},
    "plugin": {
        "autorefs": "mkdocs-autorefs",
        "awesome-nav": "mkdocs-awesome-nav",
        "exclude": "mkdocs-exclude",
        "gen-files": "mkdocs-gen-files",
        "git-authors": "mkdocs-git-authors-plugin",
        "git-revision-date-localized": "mkdocs-git-revision-date-localized-plugin",
        "glightbox": "mkdocs-glightbox",
        "i18n": "mkdocs-static-i18n",
        "include-markdown": "mkdocs-include-markdown-plugin",
        "literate-nav": "mkdocs-literate-nav",
        "llmstxt": "mkdocs-llmstxt",
        "macros": "mkdocs-macros-plugin",
        "markdown-exec": "markdown-exec",
        "mermaid2": "mkdocs-mermaid2-plugin",
        "mike": "mike",
        "minify": "mkdocs-minify-plugin",
        "mkdocs-jupyter": "mkdocs-jupyter",
        "mkdocstrings": "mkdocstrings-python",
        "monorepo": "mkdocs-monorepo-plugin",
        "redirects": "mkdocs-redirects",
        "rss": "mkdocs-rss-plugin",
        "section-index": "mkdocs-section-index",
        "table-reader": "mkdocs-table-reader-plugin",
    },
    "extension": {
        "markdown_include": "markdown-include",
        "mdx_include": "mdx-include",
        "mdx_truly_sane_lists": "mdx-truly-sane-lists",
        "mkdocs-click": "mkdocs-click",
        "pymdownx": "pymdown-extensions",
    },
}
_MATERIALS_OWN = ("blog", "group", "info", "meta", "offline", "privacy", "social", "tags")


@dataclass(frozen=True)
class Requirement:
    kind: str
    name: str
    is_installed: bool
    package: str | None


def read_config(config: Path) -> dict[str, Any]:
    """Read a MkDocs configuration and what it inherits, without importing anything it names."""
    from mkdocs_get_deps.yaml_util import yaml_load  # comes with MkDocs

    try:
        with config.open("rb") as file:
            if config.suffix.lower() == ".toml":
                settings = tomllib.load(file)
                return dict(settings.get("project", settings))
            return dict(yaml_load(file))
    except (OSError, yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise ConfigError(f"{config.name} could not be read: {reason}") from error


def requirements_of(config: Path) -> list[Requirement]:
    """List what a site requires. An unreadable file gives nothing, since the build reports it."""
    try:
        settings = read_config(config)
    except (ConfigError, ImportError):  # ProperDocs needs no MkDocs
        return []
    theme = settings.get("theme")
    if isinstance(theme, dict):
        theme = theme.get("name")
    needs = []
    if isinstance(theme, str):
        needs.append(_requirement("theme", theme, "mkdocs.themes", theme))
    for name in _names(settings.get("plugins")):
        spellings = f"{theme}/{name}", name.lstrip("/")
        needs.append(_requirement("plugin", name, "mkdocs.plugins", *spellings))
    for name in _names(settings.get("markdown_extensions")):
        # The build also finds a module that is beside the configuration.
        if not PathFinder.find_spec(_top_module(name), [str(config.parent)]):
            needs.append(_requirement("extension", name, "markdown.extensions", name))
    return needs


def missing_requirements(config: Path) -> tuple[str, str] | None:
    """Return a sentence that names the site's missing packages, and the install command."""
    absent = [need for need in requirements_of(config) if not need.is_installed]
    if not absent:
        return None
    names = ", ".join(f"the {need.kind} '{need.name}'" for need in absent)
    packages = [need.package for need in absent if need.package]
    lister = []
    if len(packages) < len(absent):
        lister = ["mkdocs", "get-deps", "-f", str(config)]
    line = Environment.current().install_line(dict.fromkeys(packages), lister)
    return f"{config.name} needs these, which are not installed: {names}.", line


def mkdocs_install_hint(config: Path, output: str = "") -> str | None:
    """If a missing package explains a failed build's `output`, say so and how to install it."""
    found = missing_requirements(config)
    if found:
        return "\nTo install it: ".join(found)
    if "No module named 'mkdocstrings_handlers'" in output:
        line = install_line(["mkdocstrings-python"])
        return f"The plugin 'mkdocstrings' has no handler installed.\nTo install it: {line}"
    return None


def _top_module(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]


def _requirement(kind: str, name: str, group: str, *spellings: str) -> Requirement:
    top = _top_module(name)
    package = _PACKAGES[kind].get(top)
    if kind == "plugin" and name.removeprefix("material/") in _MATERIALS_OWN:
        package = "mkdocs-material"
    for entry in entry_points(group=group):
        if entry.name in spellings:
            return Requirement(kind, name, True, entry.dist.name if entry.dist else package)
    is_module = kind == "extension" and top.isidentifier() and find_spec(top) is not None
    return Requirement(kind, name, is_module, package)


def _names(listed: Any) -> list[str]:
    """Return the names in a MkDocs setting: a mapping, or a list of names and one-key mappings."""
    if not isinstance(listed, list | dict):
        return []
    names = []
    for item in listed:
        if isinstance(item, dict):
            item = next(iter(item), None)
        if isinstance(item, str):
            names.append(item)
    return names
