"""Runs `mkdocs build` in a subprocess, and records which files each page's text came from.

The module is also a Markdown extension, so that it sees each page with its snippets included.
"""

import json
import logging
import os
import shutil
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import Abort, MkDocsException
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.pages import Page

from trivet.docs.site.snippet_recorder import record_missing_snippets
from trivet.errors import SetupError
from trivet.renderers.mermaid.markdown_fences import fences_in

# A preprocessor priority: snippets are included at 32, and fences are removed at 25.
_AFTER_SNIPPETS = 29
_result: dict[str, Any] = {"pages": {}, "problems": [], "missing_snippets": []}
_rendering: list[dict[str, Any]] = []


class _WarningRecorder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _result["problems"].append(record.getMessage())


class _FenceRecorder(Preprocessor):
    def run(self, lines: list[str]) -> list[str]:
        for page in _rendering:
            page["fences"] += [fence.text for fence in fences_in("\n".join(lines))]
        return lines


class _FenceExtension(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_FenceRecorder(md), "trivet", _AFTER_SNIPPETS)


makeExtension = _FenceExtension


class _Recorder(BasePlugin):  # type: ignore[type-arg, no-untyped-call]
    @event_priority(-1000)
    def on_config(self, config: MkDocsConfig) -> None:
        config.markdown_extensions.append(__name__)

    @event_priority(1000)
    def on_page_markdown(self, _text: str, /, *, page: Page, **_: Any) -> None:
        _rendering[:] = [{"fences": [], "files": []}]
        _record_file(page.file.abs_src_path)

    @event_priority(-1000)
    def on_page_content(self, html: str, /, *, page: Page, **_: Any) -> None:
        if _rendering:
            _result["pages"][page.file.dest_uri] = _rendering.pop()

    def on_build_error(self, *, error: Exception) -> None:
        if isinstance(error.__cause__, SetupError):
            _result["cannot_run"] = str(error.__cause__)


def _record_file(path: object) -> None:
    if isinstance(path, str | Path) and _rendering:
        file = Path(path).absolute()
        if not file.is_relative_to(sys.prefix) and not file.is_relative_to(sys.base_prefix):
            _rendering[0]["files"].append(str(file))


def _record_opened_file(event: str, args: tuple[Any, ...]) -> None:
    """Record each file opened while a page renders, since it may be a snippet or an include."""
    if event == "open":
        _record_file(args[0])


def _move_caches_out_of_project(config: MkDocsConfig, caches: Path) -> None:
    for name, plugin in config.plugins.items():
        settings = getattr(plugin, "config", None)
        if not isinstance(settings, Mapping):
            continue
        own = settings.get("cache_dir")
        if own and isinstance(own, str):  # an empty one switches the cache off
            moved = caches / name.replace("/", "-")
            if Path(own).is_dir():
                shutil.copytree(own, moved, dirs_exist_ok=True)
            plugin.config["cache_dir"] = str(moved)


def _find_snippets_from(config: MkDocsConfig, started_in: Path) -> None:
    """Also look for snippets from `started_in`, where the user may normally run `mkdocs build`."""
    if "pymdownx.snippets" in config.markdown_extensions and started_in in Path.cwd().parents:
        settings = config.mdx_configs.setdefault("pymdownx.snippets", {})
        bases = settings.get("base_path", ["."])
        if not isinstance(bases, list):
            bases = [bases]
        above = [str(started_in / base) for base in bases if isinstance(base, str)]
        settings["base_path"] = [*bases, *above]


@contextmanager
def _continuing_after_warnings() -> Iterator[None]:
    """Note that strict mode failed the build. The pages can be checked all the same."""
    try:
        yield
    except Abort as error:
        if "strict" not in error.message:
            raise
        _result["has_warned"] = True


def _load(request: dict[str, Any]) -> MkDocsConfig:
    load = partial(load_config, request["config"], site_dir=request["site_dir"])
    with _continuing_after_warnings():
        return load(strict=request["strict"])
    return load(strict=False)


def _build(request: dict[str, Any]) -> None:
    record_missing_snippets(_result["missing_snippets"].append)
    config = _load(request)
    _move_caches_out_of_project(config, Path(request["caches"]))
    _find_snippets_from(config, Path(request["started_in"]))
    config.plugins["trivet-recorder"] = _Recorder()
    _result["docs_dir"] = config.docs_dir
    config.plugins.on_startup(command="build", dirty=False)
    try:
        with _continuing_after_warnings():
            build(config)
    finally:
        config.plugins.on_shutdown()
    names = [str(name).removeprefix("markdown.extensions.") for name in config.markdown_extensions]
    _result["markdown"] = {
        "extensions": [*names, *config.plugins],
        "variables": list(map(str, config.extra)),
    }
    _result["folder"] = request["site_dir"]
    _result["site_url"] = config.site_url or None
    hooks: Any = config.hooks  # typed as a list, but really a mapping from path to module
    _result["hooks"] = [hook.__file__ for hook in hooks.values()]
    _result["is_built"] = True


def main() -> None:
    request = json.loads(sys.argv[1])
    sys.argv = ["mkdocs", "build", "-f", request["config"]]
    sys.path.append(str(Path.cwd()))  # for `!!python/name:` of a module beside the configuration
    sys.addaudithook(_record_opened_file)
    logger = logging.getLogger(build.__module__.partition(".")[0])
    if logger.name == "properdocs":  # as its command does, for the plugins that log as MkDocs
        logging.getLogger("mkdocs").parent = logger
    logger.setLevel(logging.INFO)
    logger.addHandler(_WarningRecorder(logging.WARNING))
    logger.addHandler(logging.StreamHandler())
    try:
        _build(request)
    except MkDocsException as error:
        _result["failure"] = error.message
        print(error.message, file=sys.stderr)
    except Exception as error:
        _result["failure"] = f"{type(error).__name__}: {error}"
        traceback.print_exc()
    _rendering.clear()
    Path(request["notes"]).write_text(json.dumps(_result, default=os.fspath), encoding="utf-8")
