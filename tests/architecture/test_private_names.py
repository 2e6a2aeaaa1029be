"""Only plugin/compat.py uses the private names of other packages."""

import ast
import re
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
COMPAT = SOURCE / "trivet/plugin/compat.py"
# pytest and its plugins do not document these, although they have no underscore.
UNDOCUMENTED = re.compile(
    r"rep_(setup|call|teardown)?|worker(in|out)put|gateway|worker_id|execution_count"
    r"|callspec|funcargs|rewrite_hook|fnpats|capturemanager|reprentries|reprcrash|wasxfail"
)
DOCUMENTED = {"_getframe", "_fields"}  # of sys, and of a node of ast


def is_private(name):
    """A name that also ends with an underscore, such as an enum's `_value_`, is documented."""
    return re.fullmatch(r"_[a-zA-Z]\w*(?<!_)", name) is not None and name not in DOCUMENTED


def defined_in(tree):
    """Functions, and the attributes that classes set on themselves."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name
            case ast.AnnAssign(target=ast.Name(id=name)):
                yield name
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                yield name


@cache
def in_trivet():
    return {name for file in files() for name in defined_in(ast.parse(file.read_text()))}


def foreign_names(source):
    tree = ast.parse(source)
    own = set(defined_in(tree))
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=name) if name in in_trivet():
                pass  # inherited from a class of Trivet's
            case ast.Attribute(attr=name) if UNDOCUMENTED.fullmatch(name):
                yield name
            case ast.Attribute(attr=name) if is_private(name) and name not in own:
                yield name
            case ast.Constant(value=str(name)) if UNDOCUMENTED.fullmatch(name):
                yield name
            case ast.Call(func=ast.Name(id="getattr" | "hasattr" | "setattr"), args=[_, text, *_]):
                yield from filter(is_private, [str(getattr(text, "value", ""))])
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    dotted = f"{getattr(node, 'module', '')}.{alias.name}"
                    yield from filter(is_private, dotted.split("."))


def files():
    return [file for file in sorted(SOURCE.rglob("*.py")) if file != COMPAT]


def test_no_other_file_uses_a_private_name():
    found = [(file.name, name) for file in files() for name in foreign_names(file.read_text())]

    assert found == []


def test_no_other_file_overrides_a_private_method():
    names = [".".join(file.relative_to(SOURCE).with_suffix("").parts) for file in files()]
    modules = [import_module(name) for name in names if not name.endswith("__init__")]
    overridden = [
        f"{kind.__name__}.{name}"
        for module in modules
        for kind in vars(module).values()
        if isinstance(kind, type) and kind.__module__ == module.__name__
        for name, member in vars(kind).items()
        if is_private(name) and getattr(member, "__module__", None) == module.__name__
        for base in kind.__mro__
        if name in vars(base) and not base.__module__.startswith("trivet.")
    ]

    assert overridden == []


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from _pytest.runner import runtestprotocol", "_pytest"),
        ("import playwright._impl", "_impl"),
        ("page._impl_obj.close()", "_impl_obj"),
        ("self.item._request", "_request"),
        ("getattr(item, '_request', None)", "_request"),
        ("item.rep_call.passed", "rep_call"),
        ("getattr(item, f'rep_{phase}')", "rep_"),
        ("vars(config).get('workerinput')", "workerinput"),
    ],
)
def test_each_way_of_using_one_is_noticed(source, name):
    assert list(foreign_names(source)) == [name]
