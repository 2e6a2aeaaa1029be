"""Follows a test into the project's helpers and page objects, without running any of them."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from trivet.claims.python_module import Function, parse

_USES_A_BROWSER = re.compile(rb"playwright|\.locator\(|\.get_by_|\.is_visible\(|\.is_hidden\(")
_CALLED_BY_PYTHON = {"__init__", "__post_init__", "__call__", "__enter__", "__aenter__"}
_CALLED_BY_PYTEST = {"setUp", "asyncSetUp", "tearDown", "setup_method", "teardown_method"}


class Definition(NamedTuple):
    node: Function
    text: str


class _Uses(NamedTuple):
    names: set[str]
    objects: list[Any]


class ReachedCode:
    """It reads a file once, and only if a test leads there. The application's code is left out."""

    def __init__(self, root: Path, is_test_code: Callable[[Path], bool]) -> None:
        self._root, self._is_test_code = root.resolve(), is_test_code
        self._definitions_in = cache(self._read)
        self._uses_of = cache(self._find_uses)
        self._members_of = cache(self._find_members)

    def definition_of(self, function: FunctionType) -> Definition | None:
        code = function.__code__
        found = self._definitions_in(file_of(function)).get(code.co_firstlineno)
        return found if found and found.node.name == code.co_name else None

    def reached_from(self, starts: Iterable[object]) -> list[FunctionType]:
        """A method counts as called if both its class and its name have been reached."""
        reached: dict[Any, None] = {}
        owners: list[dict[str, object]] = []
        names = _CALLED_BY_PYTHON | _CALLED_BY_PYTEST
        pending = [found for start in starts for found in _code_behind(start)]
        while pending:
            new = [one for one in dict.fromkeys(pending) if one not in reached]
            reached |= dict.fromkeys(new)
            pending = []
            for one in new:
                if type(one) is FunctionType:
                    names |= self._uses_of(one).names
                    pending += self._uses_of(one).objects
                else:
                    owners.append(self._members_of(one))
            members = (owner[name] for owner in owners for name in names.intersection(owner))
            pending += (one for each in members for one in _code_behind(each) if one not in reached)
        return [one for one in reached if type(one) is FunctionType and self.definition_of(one)]

    def _find_uses(self, function: FunctionType) -> _Uses:
        # A decorator keeps the function that it wraps in a cell.
        values = [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
        definition, names = self.definition_of(function), set[str]()
        if definition:
            names = set(_names_in(function.__code__))
            bare = names.intersection(re.findall(r"(?<![.\w])\w+", definition.text))
            values += map(function.__globals__.get, bare)
        return _Uses(names, [found for value in values for found in _code_behind(value)])

    def _find_members(self, owner: type | ModuleType) -> dict[str, object]:
        members: dict[str, object] = {}
        if isinstance(owner, type):
            for base in reversed(owner.__mro__):
                members |= vars(base)
            files = {file_of(one) for one in members.values() if type(one) is FunctionType}
        else:
            members |= vars(owner)
            files = {str(members.get("__file__"))}
        return members if any(map(self._definitions_in, files)) else {}

    def _read(self, filename: str) -> dict[int, Definition]:
        """Return a file's functions, by the line that Python records as the first of each."""
        file = Path(filename).resolve()
        if file.suffix != ".py" or "site-packages" in file.parts or not file.is_file():
            return {}
        is_test_code = self._is_test_code(file)
        if not is_test_code and not file.is_relative_to(self._root):
            return {}
        content = file.read_bytes()
        if not is_test_code and not _USES_A_BROWSER.search(content):
            return {}
        source = decode_source(content)
        lines, definitions = source.split("\n"), {}
        for node in _functions_in(parse(source)):
            first = min(part.lineno for part in [node, *node.decorator_list])
            definitions[first] = Definition(node, "\n".join(lines[first - 1 : node.end_lineno]))
        return definitions


def file_of(function: FunctionType) -> str:
    """Cached bytecode may name the folder that a project was copied from, but its module won't."""
    return str(function.__globals__.get("__file__"))


def _functions_in(node: ast.AST) -> Iterator[Function]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield child
        if not isinstance(child, ast.expr | ast.Expr):
            yield from _functions_in(child)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_filled(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


def _code_behind(value: Any) -> list[Any]:
    """Return a value's function, class or module. `isinstance` would wake a lazy object."""
    kind = type(value)
    if kind is MethodType:
        return [*_code_behind(value.__func__), type(value.__self__)]
    if kind in (staticmethod, classmethod):
        return _code_behind(value.__func__)
    if kind is property:
        return _code_behind(value.fget)
    if kind in (partial, cached_property):
        return _code_behind(value.func)
    if kind in (FunctionType, ModuleType) or issubclass(kind, type):
        return [value]
    return [kind] if kind.__module__ != "builtins" else []
