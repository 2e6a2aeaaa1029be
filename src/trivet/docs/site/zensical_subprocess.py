"""Runs `zensical build` in a subprocess, in a mirror of the project.

Zensical writes its output and its cache beside its configuration, and has no option to move them.
"""

import json
import os
import shutil
import sys
import traceback
from collections.abc import Collection
from pathlib import Path
from typing import Any

from zensical import build
from zensical.config import parse_config

from trivet.docs.site.snippet_recorder import record_missing_snippets

_NOT_SOURCES = shutil.ignore_patterns(".git", ".venv", "node_modules")


def _mirror(folder: Path, copy: Path, docs: Path, outputs: Collection[Path]) -> None:
    """Link to all but the outputs. Copy the pages, whose folder may not be a link."""
    copy.mkdir(exist_ok=True)
    for entry in folder.iterdir():
        twin = copy / entry.name
        if entry in outputs or copy.is_relative_to(entry):
            continue
        if entry.is_symlink() and entry.resolve() == docs:
            twin.symlink_to(os.path.relpath(docs, folder), target_is_directory=True)
        elif any(entry in inner.parents for inner in (docs, *outputs)):
            _mirror(entry, twin, docs, outputs)
        elif not entry.is_relative_to(docs) or _NOT_SOURCES(folder, [entry.name]):
            twin.symlink_to(entry, target_is_directory=entry.is_dir())
        elif entry.is_dir():
            shutil.copytree(entry, twin, ignore=_NOT_SOURCES, ignore_dangling_symlinks=True)
        elif entry.is_file():
            shutil.copy2(entry, twin)


def _build(request: dict[str, Any], result: dict[str, Any]) -> None:
    config, project, mirror = (Path(request[key]) for key in ("config", "project", "site_dir"))
    settings = parse_config(str(config))
    root = config.parent
    docs, site = ((root / settings[key]).resolve() for key in ("docs_dir", "site_dir"))
    if Path(settings["site_dir"]).is_absolute():
        raise ValueError("`site_dir` is absolute, so the build would replace that folder.")
    result["docs_dir"], result["site_url"] = docs, settings.get("site_url")
    names = [*settings["markdown_extensions"], *settings["plugins"]]
    result["markdown"] = {"extensions": list(map(str, names)), "variables": list(settings["extra"])}
    _mirror(project, mirror, docs, (site, root / ".cache"))
    copy = mirror / root.relative_to(project)
    downloads = Path(".cache", "plugin")
    if (root / downloads).is_dir():
        shutil.copytree(root / downloads, copy / downloads)
    # A link would lead Zensical back to the project.
    (copy / config.name).unlink()
    shutil.copy2(config, copy / config.name)
    os.chdir(copy)
    record_missing_snippets(result["missing_snippets"].append)
    try:
        build(str(copy / config.name), {"clean": False, "strict": False})
    except RuntimeError as error:
        if "--strict" not in str(error):  # the site's own `strict`, after the pages are written
            raise
    result["folder"] = mirror / site.relative_to(project)
    result["is_built"] = True


def main() -> None:
    request = json.loads(sys.argv[1])
    sys.path.append(str(Path.cwd()))  # for a Markdown extension beside the configuration
    result: dict[str, Any] = {"missing_snippets": []}
    try:
        _build(request, result)
    except Exception as error:
        result["failure"] = f"{type(error).__name__}: {error}"
        traceback.print_exc()
    Path(request["notes"]).write_text(json.dumps(result, default=os.fspath), encoding="utf-8")
