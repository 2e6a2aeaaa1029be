"""Works out which generator publishes a site that has a MkDocs-style configuration."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from trivet.config.docs import DocsSuite, Generator
from trivet.dependencies.extras import install_line, require_extra
from trivet.dependencies.mkdocs_packages import read_config
from trivet.docs.site.find_config import mkdocs_config_of
from trivet.docs.site.source_lines import read_source
from trivet.errors import ConfigError, SetupError

TITLES = {"mkdocs": "MkDocs", "properdocs": "ProperDocs", "zensical": "Zensical"}
_REQUIREMENT_FILES = (
    "*requirements*.txt",
    "*requirements*.in",
    "requirements/*.txt",
    "requirements/*.in",
    "docs/*requirements*.txt",
    "docs/*requirements*.in",
)


def generator_of(config: Path, chosen: Generator | None = None) -> Generator:
    if chosen:
        return chosen
    if config.suffix.lower() == ".toml" or config.stem == "zensical":
        return "zensical"
    if config.stem == "properdocs":
        return "properdocs"
    names = {re.split(r"[^\w.-]", one.strip().lower())[0] for one in _requirements(config)}
    if "zensical" in names and not _has_hooks(config):
        return "zensical"
    # Some plugins install ProperDocs, so a file of pins lists it beside MkDocs.
    if "properdocs" in names and "mkdocs" not in names:
        return "properdocs"
    return "mkdocs"


def generator_notice(suite: DocsSuite) -> str | None:
    """Say which generator builds the site, if only the project's dependencies show that."""
    config = mkdocs_config_of(suite)
    if not config or suite.generator:
        return None
    generator = generator_of(config)
    if generator in ("mkdocs", config.stem) or config.suffix.lower() == ".toml":
        return None
    title = TITLES[generator]
    return f"Building with {title}, which the project depends on. --generator chooses another."


def require_installed(generator: Generator, config: Path) -> None:
    if find_spec(generator):
        return
    if generator == "mkdocs":
        require_extra("docs")
    raise SetupError(
        f"{config.name} is built with {TITLES[generator]}, which is not installed.\n"
        f"To install it: {install_line([generator])}"
    )


def project_of(config: Path) -> Path:
    """Snippets, hooks and even the pages may be outside the configuration's own folder."""
    own = config if config.is_dir() else config.parent
    marks = ("pyproject.toml", ".git")
    return next((up for up in (own, *own.parents) if any((up / m).exists() for m in marks)), own)


def _has_hooks(config: Path) -> bool:
    """Zensical runs no hooks, so a site that has some is not yet published with it."""
    with suppress(ConfigError, ImportError):  # the build reports these
        return bool(read_config(config).get("hooks"))
    return False


def _requirements(config: Path) -> Iterator[str]:
    for folder in {config.parent, project_of(config)}:
        for file in (file for glob in _REQUIREMENT_FILES for file in folder.glob(glob)):
            yield from read_source(file).split("\n")
        with suppress(tomllib.TOMLDecodeError):
            yield from _dependencies_in(tomllib.loads(read_source(folder / "pyproject.toml")))


def _dependencies_in(value: object, is_listed: bool = False) -> Iterator[str]:
    """Each packaging tool has its own tables, but all have `dependenc…` in their names."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if is_listed and not isinstance(inner, list):  # Poetry's keys are the packages
                yield key
            yield from _dependencies_in(inner, is_listed or "dependenc" in key)
    elif isinstance(value, list) and is_listed:
        yield from (one for one in value if isinstance(one, str))
