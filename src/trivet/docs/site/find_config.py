"""Finds the MkDocs configuration or the built site that a path refers to."""

import re
from pathlib import Path

from trivet.config.docs import DocsSuite
from trivet.errors import ConfigError
from trivet.support.text import did_you_mean

_USUAL_NAMES = ("mkdocs.yml", "mkdocs.yaml")
_SITE_NAME = re.compile(rb"^(?:\xef\xbb\xbf)?(?:site_name|INHERIT)\s*:", re.MULTILINE)


def config_in(folder: Path) -> Path | None:
    """Return the folder's mkdocs.yml, or else its only MkDocs configuration of another name."""
    for name in _USUAL_NAMES:
        if (folder / name).is_file():
            return folder / name
    if (folder / "index.html").is_file():
        return None
    yaml_files = filter(Path.is_file, sorted(folder.glob("*.[yY]*[mM][lL]")))
    candidates = [file for file in yaml_files if _SITE_NAME.search(file.read_bytes())]
    if len(candidates) > 1:
        names = ", ".join(file.name for file in candidates)
        raise ConfigError(f"{folder} has several MkDocs configurations. Pass one of: {names}.")
    return candidates[0] if candidates else None


def resolve_target(path: Path) -> Path:
    """Return the configuration file, or the folder of a built site, that `path` refers to."""
    path = path.resolve()
    if not path.exists():
        siblings = [other.name for other in path.parent.glob("*")][:200]
        raise ConfigError(f"There is no {path}. {did_you_mean(path.name, siblings, '')}".strip())
    target = path
    if path.is_dir():
        target = config_in(path) or path
    if target.name == "zensical.toml" or (target / "zensical.toml").is_file():
        raise ConfigError(
            f"{path} is a Zensical project. Run `zensical build`, then pass its output folder."
        )
    if target.suffix.lower() in (".md", ".html", ".toml") and target.is_file():
        raise ConfigError(
            f"{path} is not a MkDocs configuration. Pass one, its folder, or a built site's "
            "folder. To check a Markdown file, run `trivet mermaid FILE`."
        )
    return target


def mkdocs_config_of(suite: DocsSuite) -> Path | None:
    """Return the suite's MkDocs config, or None if it tests a site that is already built."""
    path = suite.root / suite.config
    if path.is_dir():
        return config_in(path)
    return path if path.is_file() else None
