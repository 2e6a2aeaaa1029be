"""Finds the MkDocs configuration or the built site that a path refers to."""

import re
from pathlib import Path

from trivet.config.docs import DocsSuite
from trivet.errors import ConfigError
from trivet.support.text import did_you_mean

# Zensical and ProperDocs prefer their own file to a mkdocs.yml that is left over.
_USUAL_NAMES = ("zensical.toml", "properdocs.yml", "properdocs.yaml", "mkdocs.yml", "mkdocs.yaml")
_SITE_NAME = re.compile(rb"^(?:\xef\xbb\xbf)?(?:site_name|INHERIT)\s*:", re.MULTILINE)


def config_in(folder: Path) -> Path | None:
    """Return the folder's usual configuration, or else its only one of another name."""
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
    is_other_file = target.suffix.lower() in (".md", ".html") or target.name == "pyproject.toml"
    if is_other_file and target.is_file():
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
