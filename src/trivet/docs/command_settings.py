"""The settings of one `trivet docs`: the suite's table, where one applies, under the flags."""

import glob
import os
import re
import shlex
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from trivet.config.docs import DocsSuite
from trivet.config.project import load_project, require_project
from trivet.config.validation_errors import explain
from trivet.docs.result import Shard
from trivet.docs.site.find_config import config_in, resolve_target
from trivet.errors import ConfigError

_FLAG_OF = {"checks": "check"}
_NOT_REPEATED = ("only", "jobs")


def settings_for(path: Path | None, name: str | None, flags: dict[str, Any]) -> DocsSuite:
    """`flags` has those that were given, under the table's keys."""
    table = _table_for(path, name)
    keys: dict[str, Any] = table.model_dump(exclude_unset=True) if table else {"tests": "."}
    if path and not (table and path.resolve() == table.root):
        keys |= {"config": str(resolve_target(path)), "build": None}
    elif not table:
        keys["config"] = str(_nearest_site())
    for key, value in flags.items():
        is_added = key in ("ignore", "checks")
        given: Any = str(value.absolute()) if isinstance(value, Path) else value
        keys[key] = [*keys.get(key, ()), *given] if is_added else given
    if "mermaid" in flags and not flags["mermaid"].exists():
        raise ConfigError(f"--mermaid: there is no {flags['mermaid']}.")
    context = {"name": table.name if table else "docs", "root": table.root if table else Path.cwd()}
    try:
        return DocsSuite.model_validate(keys, context=context)
    except ValidationError as error:
        reason = str(explain(error, "")).split(": ", 2)[2]
        raise ConfigError(f"{_flag(str(error.errors()[0]['loc'][0]))}: {reason}") from None


def _flag(key: str) -> str:
    return "--" + _FLAG_OF.get(key, key).replace("_", "-")


def _table_for(path: Path | None, name: str | None) -> DocsSuite | None:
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
    # A site of its own inside the project, such as an example, is not the suite's.
    own = target if path else config_in(target)
    if own and (path or target).resolve() != project.root:
        suites = [s for s in suites if (s.root / s.config).resolve() in (own, own.parent)]
    if len(suites) > 1:
        names = ", ".join(suite.name for suite in suites)
        raise ConfigError(f"{project.file} has several docs suites. Choose with --suite: {names}.")
    return suites[0] if suites else None


def _nearest_site() -> Path:
    here = Path.cwd()
    if (here / "index.html").is_file() or (here / "zensical.toml").is_file():
        return config_in(here) or here
    for folder in (here, *here.parents):
        if config := config_in(folder):
            return config
        if (folder / ".git").exists():
            break
    raise ConfigError(f"There is no mkdocs.yml at or above {here}. Name one, or a built site.")


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ConfigError(f"--shard: '{text}' is not K/N with K from 1 to N, such as 2/4.")
    return Shard(index=int(match[1]), count=int(match[2]))


def repeat_command(
    path: Path | None, name: str | None, flags: dict[str, Any], page: str | None
) -> str:
    words = ["trivet", "docs", *([os.fspath(path)] if path else [])]
    words += ["--suite", name] if name else []
    for key, value in flags.items():
        if isinstance(value, bool):
            words.append(_flag(key if value else f"no_{key}"))
        elif key not in _NOT_REPEATED or (key == "only" and not page):
            for one in value if isinstance(value, list) else [value]:
                words += [_flag(key), str(one)]
    return shlex.join([*words, *(["--only", glob.escape(page)] if page else [])])


def base_folder(suite: DocsSuite) -> Path:
    """What the findings' files are relative to."""
    target = suite.root / suite.config
    config = config_in(target) if target.is_dir() else target
    return config.parent if config and config.is_file() else Path.cwd()
