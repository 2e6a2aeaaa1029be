"""Combines the flags of `trivet docs` with a docs suite's settings, if a suite applies."""

import glob
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trivet.config.base import as_config_error
from trivet.config.docs import DocsSuite
from trivet.config.project import load_project, require_project
from trivet.docs.site.find_config import config_in, mkdocs_config_of, resolve_target
from trivet.errors import ConfigError
from trivet.support import shell

_ADDED_TO_THE_SUITES = ("ignore", "checks", "allow", "block", "stand_in")


def settings_for(path: Path | None, name: str | None, flags: dict[str, Any]) -> DocsSuite:
    """Return the settings to scan with. `flags` holds only the given flags, by setting name."""
    suite = _suite_for(path, name)
    settings: dict[str, Any] = {"tests": "."}
    context = {"name": "docs", "root": Path.cwd()}
    if suite:
        settings = suite.model_dump(exclude_unset=True)
        context = {"name": suite.name, "root": suite.root}
    if path and not (suite and path.resolve() == suite.root):
        settings |= {"config": str(resolve_target(path)), "build": None}
    elif not suite:
        settings["config"] = str(_nearest_site())
    for key, value in flags.items():
        if key in _ADDED_TO_THE_SUITES:
            settings[key] = [*settings.get(key, ()), *value]
        elif isinstance(value, Path):
            settings[key] = str(value.absolute())
        else:
            settings[key] = value
    if "mermaid" in flags and not flags["mermaid"].exists():
        raise ConfigError(f"--mermaid: there is no {flags['mermaid']}.")
    try:
        return DocsSuite.model_validate(settings, context=context)
    except ValidationError as error:
        reason = str(as_config_error(error, "")).split(": ", 2)[2]
        raise ConfigError(f"{_flag(str(error.errors()[0]['loc'][0]))}: {reason}") from None


def _flag(key: str) -> str:
    if key == "checks":
        return "--check"
    return "--" + key.replace("_", "-")


def _suite_for(path: Path | None, name: str | None) -> DocsSuite | None:
    if name:
        suite = require_project(Path.cwd()).suite_named(name)
        if not isinstance(suite, DocsSuite):
            raise ConfigError(f"--suite: '{name}' is a {suite.kind} suite, not a docs suite.")
        return suite
    target = resolve_target(path) if path else Path.cwd()
    project = load_project(target if target.is_dir() else target.parent)
    if not project:
        return None
    suites = [suite for suite in project.suites.values() if isinstance(suite, DocsSuite)]
    # A suite's settings do not apply to another site in the project, such as an example.
    site = target if path else config_in(target)
    if site and (path or target).resolve() != project.root:
        suites = [s for s in suites if (s.root / s.config).resolve() in (site, site.parent)]
    if len(suites) > 1:
        names = ", ".join(suite.name for suite in suites)
        raise ConfigError(f"{project.file} has several docs suites. Choose with --suite: {names}.")
    return suites[0] if suites else None


def _nearest_site() -> Path:
    here = Path.cwd()
    if (here / "index.html").is_file():
        return config_in(here) or here
    for folder in (here, *here.parents):
        config = config_in(folder)
        if config:
            return config
        if (folder / ".git").exists():
            break
    raise ConfigError(f"There is no mkdocs.yml in or above {here}. Pass its path, or a built site.")


def repeat_command(
    path: Path | None, name: str | None, flags: dict[str, Any], page: str | None
) -> str:
    words = ["trivet", "docs"]
    if path:
        words.append(os.fspath(path))
    if name:
        words += ["--suite", name]
    for key, value in flags.items():
        if key == "jobs" or (key == "only" and page):
            continue
        if value is True:
            words.append(_flag(key))
        elif value is False:
            words.append(_flag(f"no_{key}"))
        elif isinstance(value, list):
            for one in value:
                words += [_flag(key), str(one)]
        else:
            words += [_flag(key), str(value)]
    if page:
        words += ["--only", glob.escape(page)]
    return shell.join(words)


def base_folder(suite: DocsSuite) -> Path:
    """Return the folder that the file paths in findings are relative to."""
    config = mkdocs_config_of(suite)
    if config:
        return config.parent
    return Path.cwd()
