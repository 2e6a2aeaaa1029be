"""Finds the statements of a function that look like a check of a page, and cannot fail."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Literal, NamedTuple

from trivet.claims.python_module import Function, assignments, callee

PREDICATE = re.compile(r"is_(visible|hidden|checked|enabled|disabled|editable)")
_MATCHER = re.compile(r"(not_)?to_(be|have|contain|match)_\w+")
_LOCATES = re.compile(r"locator|get_by_(role|text|label|placeholder|alt_text|title|test_id)")
_NARROWS = ("first", "last", "nth", "filter", "and_", "or_", "all")
_EXPECTS_AN_ERROR = ("raises", "assertRaises", "assertRaisesRegex")
_NEVER_WAITS = ("is_visible", "is_hidden")
_OTHER_OBJECT = re.compile(r"(?i:mock|patch|autospec)|^([\w.]+\.)?[A-Z]\w*\(")
_THROWN_AWAY = "is thrown away"


class Discarded(NamedTuple):
    line: int
    code: str
    reason: str
    unless_others_have: str = ""
    """The method's name, if nothing in the function shows that the object is Playwright's."""


_Errors = Literal["raised", "caught", "expected"]
"""What becomes of a statement's errors. A call may be made only to see whether it raises."""


class _Statement(NamedTuple):
    node: ast.stmt
    is_async: bool
    errors: _Errors


def discarded_in(function: Function, namespace: Mapping[str, object]) -> list[Discarded]:
    """`namespace` is the function's globals, which show whose `expect` it calls."""
    statements = list(_statements(function, is_async=False, errors="raised"))
    reader = _Reader(namespace, [function, *(statement.node for statement in statements)])
    found: list[Discarded] = []
    for statement in statements:
        node = statement.node
        if isinstance(node, ast.Expr):
            found += reader.unused(node.value, statement.errors)
        elif isinstance(node, ast.Assert):
            found += reader.always_true(node.test, statement.is_async)
    return found


def only_returns_a_predicate(function: Function) -> bool:
    """Whether this is a page object's method such as `return self.root.is_visible()`."""
    match function.body[bool(ast.get_docstring(function)) :]:
        case [ast.Return(ast.Await(value))] | [ast.Return(ast.expr() as value)]:
            return PREDICATE.fullmatch(callee(value)) is not None
    return False


def _statements(node: ast.AST, *, is_async: bool, errors: _Errors) -> Iterator[_Statement]:
    """Expressions are not entered, since most of a file's nodes are in them."""
    if isinstance(node, Function):
        is_async = isinstance(node, ast.AsyncFunctionDef)
    for part in ("body", "handlers", "cases", "orelse", "finalbody"):
        inside = _errors_in_body(node, errors) if part == "body" else errors
        for child in getattr(node, part, ()):
            yield _Statement(child, is_async, inside)
            if not isinstance(child, ast.Expr):
                yield from _statements(child, is_async=is_async, errors=inside)


def _errors_in_body(node: ast.AST, outside: _Errors) -> _Errors:
    managers = [callee(item.context_expr) for item in getattr(node, "items", ())]
    if outside == "expected" or any(name in _EXPECTS_AN_ERROR for name in managers):
        return "expected"
    endings = (handler.body[-1] for handler in getattr(node, "handlers", ()))
    if "suppress" in managers or not all(isinstance(last, ast.Raise) for last in endings):
        return "caught"
    return outside


class _Reader:
    def __init__(self, namespace: Mapping[str, object], statements: list[ast.stmt]) -> None:
        self._namespace = namespace
        self._values: defaultdict[str, list[ast.expr]] = defaultdict(list)
        self._imports: dict[str, str] = {}
        self._pages = {"page"}
        for node in statements:
            bound = assignments(node)
            if isinstance(node, ast.For):
                bound = [(node.target, node.iter)]
            elif isinstance(node, Function):
                types = ((one.arg, one.annotation) for one in node.args.args)
                self._pages |= {name for name, kind in types if kind and callee(kind) == "Page"}
            elif isinstance(node, ast.ImportFrom):
                self._imports |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
            for target, value in bound:
                if isinstance(target, ast.Name):
                    self._values[target.id].append(value)

    def unused(self, value: ast.expr, errors: _Errors) -> Iterator[Discarded]:
        """Judge an expression whose value nothing takes."""
        match value:
            case ast.Tuple(elts=parts):
                for part in parts:
                    yield from self.unused(part, errors)
            case ast.BoolOp(values=[*_, last]):  # the others are branched on
                yield from self.unused(last, errors)
            case ast.Await(ast.Call(ast.Attribute(attr=name))) if _MATCHER.fullmatch(name):
                pass
            case ast.Await(part) | ast.UnaryOp(ast.Not(), part) | ast.ListComp(part):
                yield from self.unused(part, errors)
            case ast.Attribute():
                yield from self._never_called(value)
            case ast.Call(ast.Attribute(owner, name)) if _MATCHER.fullmatch(name):
                if self._api_of(owner) == "async_api":
                    yield _found(value, "is never awaited")
            case ast.Call(ast.Attribute(attr=name)) if name in _NEVER_WAITS and errors == "caught":
                yield from self._predicate(value, _THROWN_AWAY)
            case _ if errors != "raised":
                pass
            case ast.Call(ast.Attribute(attr=name)) if PREDICATE.fullmatch(name):
                yield from self._predicate(value, _THROWN_AWAY)
            case ast.Call() if self._api_of(value):
                yield _found(value, "has no matcher")
            case ast.Call(ast.Attribute(owner, name)) if _LOCATES.fullmatch(name):
                if self._is_page(owner) or self._is_locator(owner):
                    yield _found(value, "only describes an element")
            case ast.Compare(left, _, others) if any(map(self._reads_a_page, [left, *others])):
                yield _found(value, _THROWN_AWAY)

    def always_true(self, test: ast.expr, is_async: bool) -> Iterator[Discarded]:
        """Judge what an `assert` tests. A method, an `expect` and a coroutine are all true."""
        match test:
            case ast.BoolOp(values=parts):
                for part in parts:
                    yield from self.always_true(part, is_async)
            case ast.Attribute():
                yield from self._never_called(test)
            case ast.Call(ast.Attribute(owner, name)) if _MATCHER.fullmatch(name):
                if self._api_of(owner) == "async_api":
                    yield _found(test, "is never awaited")
            case ast.Call(ast.Attribute(attr=name)) if is_async and PREDICATE.fullmatch(name):
                found = self._predicate(test, "is never awaited")
                yield from (one for one in found if not one.unless_others_have)
            case ast.Call() if self._api_of(test):
                yield _found(test, "has no matcher")

    def _never_called(self, method: ast.Attribute) -> Iterator[Discarded]:
        is_matcher = _MATCHER.fullmatch(method.attr) and self._api_of(method.value)
        if is_matcher or (PREDICATE.fullmatch(method.attr) and self._is_locator(method.value)):
            yield _found(method, "is never called")

    def _predicate(self, call: ast.Call, reason: str) -> Iterator[Discarded]:
        assert isinstance(call.func, ast.Attribute)
        owner = call.func.value
        if self._is_locator(owner) or (call.args and self._is_page(owner)):
            yield _found(call, reason)
        elif not call.args or callee(owner).endswith("_page"):
            spellings = map(ast.unparse, [owner, *self._values.get(ast.unparse(owner), ())])
            if not any(map(_OTHER_OBJECT.search, spellings)):
                yield Discarded(call.lineno, ast.unparse(call), reason, call.func.attr)

    def _reads_a_page(self, node: ast.expr) -> bool:
        match node:
            case ast.Await(inner):
                return self._reads_a_page(inner)
            case ast.Call(ast.Attribute(owner)) | ast.Attribute(owner):
                return self._is_page(owner) or self._is_locator(owner) or self._reads_a_page(owner)
        return False

    def _is_page(self, node: ast.expr) -> bool:
        values = self._values.get(ast.unparse(node), ())
        if values:
            return all(callee(value) == "new_page" for value in values)
        return callee(node) in self._pages

    def _is_locator(self, node: ast.expr, seen: tuple[str, ...] = ()) -> bool:
        match node:
            case ast.Call(ast.Attribute(attr=name)) if _LOCATES.fullmatch(name):
                return True
            case ast.Call(ast.Attribute(owner, name)) | ast.Attribute(owner, name):
                return name in _NARROWS and self._is_locator(owner, seen)
            case ast.Name(name) if name in self._values and name not in seen:
                return all(self._is_locator(value, (*seen, name)) for value in self._values[name])
        return False

    def _api_of(self, node: ast.expr) -> str:
        """Return `sync_api` or `async_api` if this is the result of Playwright's `expect`."""
        if isinstance(node, ast.Name) and len(self._values.get(node.id, ())) == 1:
            node = self._values[node.id][0]
        if not isinstance(node, ast.Call):
            return ""
        name = self._full_name(node.func).removesuffix(".soft")
        found = re.fullmatch(r"playwright\.(a?sync_api)\.[Ee]xpect", name)
        return found[1] if found else ""

    def _full_name(self, node: ast.expr) -> str:
        match node:
            case ast.Attribute(owner, name):
                return f"{self._full_name(owner)}.{name}"
            case ast.Name(name) if name in self._imports:
                return self._imports[name]
            case ast.Name(name) if name not in self._values:
                value = self._namespace.get(name)
                if type(value) is ModuleType:
                    return value.__name__
                return f"{type(value).__module__}.{type(value).__name__}"
        return ""


def _found(node: ast.expr, reason: str) -> Discarded:
    return Discarded(node.lineno, ast.unparse(node), reason)
