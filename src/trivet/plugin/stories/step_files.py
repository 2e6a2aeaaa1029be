"""Imports a suite's step files as pytest imports tests, with their asserts rewritten."""

from pathlib import Path
from types import ModuleType

import pytest

from trivet.config.project import Suite
from trivet.plugin import compat
from trivet.plugin.state import suite_at
from trivet.plugin.stories.case_item import NO_SKIPS
from trivet.stories.find_files import step_files_in

_IMPORTED = pytest.StashKey[dict[str, list[ModuleType]]]()


def step_modules(feature: pytest.Collector, suite: Suite) -> list[ModuleType]:
    """Return the suite's step files, the conftest files above the feature, and plugin modules."""
    config = feature.config
    imported = config.stash.setdefault(_IMPORTED, {})
    if suite.name not in imported:
        files = step_files_in(suite.folder)
        with compat.rewriting_asserts(files, config):  # all at once, as they import one another
            imported[suite.name] = [_import(file, config) for file in files]
        parents = (node for node in feature.listchain() if isinstance(node, pytest.Collector))
        top = next(filter(suite_at, parents), feature.session)
        for module in imported[suite.name]:
            compat.register_fixtures_of(module, top)
    plugins = [
        module
        for module, file in plugin_modules(config)
        if file.name != "conftest.py" or feature.path.is_relative_to(file.parent)
    ]
    return [*plugins, *imported[suite.name]]


def plugin_modules(config: pytest.Config) -> list[tuple[ModuleType, Path]]:
    plugins = (plugin for _, plugin in config.pluginmanager.list_name_plugin())
    return [(p, Path(p.__file__)) for p in plugins if isinstance(p, ModuleType) and p.__file__]


def _import(file: Path, config: pytest.Config) -> ModuleType:
    try:
        return compat.import_as_test(file, config)
    except pytest.skip.Exception as skip:
        raise pytest.Collector.CollectError(f"{file} skips ({skip}). {NO_SKIPS}") from None
