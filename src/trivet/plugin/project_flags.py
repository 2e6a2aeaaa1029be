"""Finds the flags that a project's conftest.py files and plugins will add, without running them.

By the time that they run, two flags with one name have crashed pytest.
"""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from importlib.metadata import entry_points
from pathlib import Path

import pytest

_BROUGHT_IN = ("pytest_playwright", "pytest_base_url", "trivet.")


def flags_of_the_project(config: pytest.Config, wanted: set[str]) -> set[str]:
    conftest_folders = _first_conftest_folders(config)
    import_folders = [*map(Path, sys.path), *config.getini("pythonpath"), *conftest_folders]
    unread = [folder / "conftest.py" for folder in conftest_folders]
    for name in _plugin_modules(config):
        unread += _files_of(name, import_folders)
    signs = [b"pytest_plugins", *(flag.encode() for flag in wanted)]
    flags: set[str] = set()
    seen = set()
    while unread:
        file = unread.pop()
        if file in seen:
            continue
        seen.add(file)
        with suppress(OSError, SyntaxError, ValueError):  # pytest reports a broken file
            source = file.read_bytes()
            if any(sign in source for sign in signs):
                module = ast.parse(source)
                flags.update(_flags_in(module))
                for name in _plugins_in(module):
                    unread += _files_of(name, import_folders)
    return flags & wanted


def _first_conftest_folders(config: pytest.Config) -> set[Path]:
    """Those in the project where pytest may look before it parses the command line."""
    root, start = config.rootpath, config.invocation_params.dir
    anchors = [start / one.partition("::")[0] for one in config.known_args_namespace.file_or_dir]
    anchors = [anchor for anchor in anchors if os.path.exists(anchor)]  # noqa: PTH110
    if not anchors:
        patterns = config.getini("testpaths")
        found = [glob(pattern, root_dir=root) for pattern in patterns]  # noqa: PTH207
        anchors = [start, *(root / path for paths in found for path in paths)]
    folders = set()
    for anchor in anchors:
        folders |= {anchor, *anchor.glob("test*"), *anchor.parents}
    return folders - set(root.parents)


def _plugin_modules(config: pytest.Config) -> Iterator[str]:
    yield from config.known_args_namespace.plugins
    yield from os.environ.get("PYTEST_PLUGINS", "").split(",")
    for entry in entry_points(group="pytest11"):
        if not config.pluginmanager.is_blocked(entry.name):
            yield entry.module


def _files_of(module: str, folders: list[Path]) -> list[Path]:
    """`find_spec` would import the module's package, and pytest could not rewrite its asserts."""
    if not module or module.startswith(_BROUGHT_IN):
        return []
    path = module.strip().replace(".", "/")
    files = (folder / f"{path}{end}" for folder in folders for end in (".py", "/__init__.py"))
    return list(filter(os.path.isfile, files))[:1]


def _plugins_in(module: ast.Module) -> Iterator[str]:
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name("pytest_plugins")], names) | ast.AnnAssign(
                ast.Name("pytest_plugins"), value=ast.expr() as names
            ):
                yield from _strings_in(names)


def _flags_in(module: ast.Module) -> Iterator[str]:
    """A flag that is added under `if` or `try` may be meant to give way, so it does not count."""
    for function in module.body:
        if isinstance(function, ast.FunctionDef) and function.name == "pytest_addoption":
            for statement in function.body:
                match statement:
                    case ast.Expr(ast.Call(ast.Attribute(attr="addoption" | "_addoption"), names)):
                        yield from _strings_in(*names)


def _strings_in(*expressions: ast.expr) -> Iterator[str]:
    for expression in expressions:
        for node in ast.walk(expression):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
