"""Importing a suite's step files as pytest imports tests, with their asserts rewritten."""

import glob
import sys
from pathlib import Path
from types import ModuleType

import pytest
from _pytest.pathlib import ImportPathMismatchError, import_path

from trivet.config.project import Suite
from trivet.plugin.core.base_url import is_top_of_suite
from trivet.stories.catalog.find_files import step_files_in

_IMPORTED = pytest.StashKey[dict[str, list[ModuleType]]]()


def step_modules(feature: pytest.Collector, suite: Suite) -> list[ModuleType]:
    """The suite's step files, the conftest files above the feature, and plugin modules."""
    config = feature.config
    imported = config.stash.setdefault(_IMPORTED, {})
    if suite.name not in imported:
        imported[suite.name] = _import_all(step_files_in(suite.folder), config)
        top = next(filter(is_top_of_suite, feature.listchain()), feature.session)  # type: ignore[arg-type]
        for module in imported[suite.name]:
            feature.session._fixturemanager.parsefactories(holder=module, node=top)
    plugins = [
        module
        for module, file in plugin_modules(config)
        if file.name != "conftest.py" or feature.path.is_relative_to(file.parent)
    ]
    return [*plugins, *imported[suite.name]]


def plugin_modules(config: pytest.Config) -> list[tuple[ModuleType, Path]]:
    plugins = (plugin for _, plugin in config.pluginmanager.list_name_plugin())
    return [(p, Path(p.__file__)) for p in plugins if isinstance(p, ModuleType) and p.__file__]


def _import_all(files: list[Path], config: pytest.Config) -> list[ModuleType]:
    rewriter = config.pluginmanager.rewrite_hook
    with pytest.MonkeyPatch.context() as patch:
        # Not under --assert=plain. All at once, since step files import one another.
        if (patterns := getattr(rewriter, "fnpats", None)) is not None:
            patch.setattr(rewriter, "fnpats", [*patterns, *(glob.escape(str(f)) for f in files)])
        return [_import(file, config) for file in files]


def _import(file: Path, config: pytest.Config) -> ModuleType:
    def load(mode: str) -> ModuleType:
        namespaces = config.getini("consider_namespace_packages")
        root = config.rootpath
        return import_path(file, mode=mode, root=root, consider_namespace_packages=namespaces)

    try:
        return load(config.getoption("importmode"))
    except pytest.skip.Exception as skip:
        reason = f"{file} skips ({skip}), and a story's only skip is @needs:CAPABILITY."
        raise pytest.Collector.CollectError(reason) from None
    except ImportPathMismatchError as clash:
        # Each suite may have its own steps.py, and neither need be a package.
        with pytest.MonkeyPatch.context() as patch:
            patch.delitem(sys.modules, clash.args[0])
            return load("importlib")
