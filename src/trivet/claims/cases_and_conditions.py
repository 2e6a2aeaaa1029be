"""Tracks an assertion's context: its test's parameters, and what can skip or silence it."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

from trivet.claims.claim import Condition, Value
from trivet.claims.python_module import (
    Function,
    Names,
    ParsedFunction,
    assignments,
    callee,
    fingerprint,
)

_MAX_CASES = 1000
"""A test with more cases counts as one case, so any edit to its parameters alters it."""
_SKIP_MARKS = ("skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure")
_EXITS = ("pytest.skip", "pytest.xfail", "pytest.importorskip", "skipTest")
_CATCHERS = ("suppress", "pytest.raises")
_CATCHES_ASSERTIONS = {"AssertionError", "Exception", "BaseException"}


@dataclass(frozen=True)
class AssertionContext:
    names: Names
    case: Mapping[str, Value] = field(default_factory=dict)
    cases: int = 1
    conditions: tuple[Condition, ...] = ()

    def under(self, text: str, code: ast.AST | None = None) -> "AssertionContext":
        """Return this context with one more condition. In `text`, `{}` stands for the code."""
        meanings = (self.names.written, self.names.resolved)
        keys = frozenset((text, fingerprint(code, meaning)) for meaning in meanings)
        if code:
            text = text.format(ast.unparse(code))
        return replace(self, conditions=(*self.conditions, Condition(text, keys)))

    def marked(self, marks: list[ast.expr]) -> "AssertionContext":
        context = self
        for mark in marks:
            if callee(mark) not in _SKIP_MARKS:
                continue
            match mark:
                case ast.Call(args=[test, *_]) if not _is_string(test):
                    context = context.under(f"@{callee(mark)}({{}})", test)
                case _:
                    context = context.under(f"@{callee(mark)}")
        return context

    def each(self, targets: list[str], source: ast.expr) -> Iterator["AssertionContext"]:
        """Yield a context for each row of a `parametrize` mark, or each iteration of a loop."""
        rows = self.names.items(source)
        if rows is None or len(rows) * self.cases > _MAX_CASES:
            meanings = self.names.resolved if rows else self.names.written
            whole = Value(f"each of {ast.unparse(source):.80}", fingerprint(source, meanings))
            for place, target in enumerate(targets):
                self.names.forget(target)
                source_key = fingerprint(source, self.names.resolved)
                self.names.resolved[target] = hash((source_key, place))
            yield replace(self, case={**self.case, **dict.fromkeys(targets, whole)})
            return
        for row in rows:
            context = replace(self, names=self.names.copy(), cases=self.cases * len(rows))
            cells = [row] * len(targets)
            if len(targets) != 1:
                cells = self.names.items(row) or cells
            if isinstance(row, ast.Call) and callee(row) == "pytest.param":
                cells = row.args
                for marks in (option.value for option in row.keywords if option.arg == "marks"):
                    context = context.marked(self.names.items(marks) or [marks])
            case = dict(self.case)
            for target, cell in zip(targets, cells, strict=False):
                context.names.assign(ast.Name(target), cell)
                case[target] = Value(ast.unparse(cell), fingerprint(cell, self.names.resolved))
            yield replace(context, case=case)

    def after(self, statement: ast.stmt) -> "AssertionContext":
        """Return the context for the code after a statement, which may end the test early."""
        if _is_exit(statement):
            return self.under("after {}", statement)
        if isinstance(statement, ast.If) and any(map(_is_exit, statement.body)):
            return self.under("unless {}", statement.test)
        if isinstance(statement, ast.If) and any(map(_is_exit, statement.orelse)):
            return self.under("if {}", statement.test)
        if isinstance(statement, ast.With):
            return reduce(AssertionContext.after, statement.body, self)
        return self


def contexts_of(definition: ParsedFunction) -> list[AssertionContext]:
    """Return one context for each case of a test."""
    names = definition.module.names.copy()
    marks = list(definition.node.decorator_list)
    owners: list[ast.Module | ast.ClassDef] = [definition.module.tree, *definition.classes]
    for owner in owners:
        marks += getattr(owner, "decorator_list", [])
        for target, value in (pair for line in owner.body for pair in assignments(line)):
            if callee(target) == "pytestmark":
                marks += names.items(value) or [value]
    for parameter in parameters(definition.node):
        names.forget(parameter)
    lines = (line for owner in owners for line in owner.body)
    contexts = [reduce(AssertionContext.after, lines, AssertionContext(names)).marked(marks)]
    for mark in marks:
        if isinstance(mark, ast.Call) and callee(mark) == "parametrize":
            given = dict(zip(("argnames", "argvalues"), mark.args, strict=False))
            given |= {option.arg or "": option.value for option in mark.keywords}
            if "argnames" in given and "argvalues" in given:
                targets = _argument_names(given["argnames"])
                rows = given["argvalues"]
                contexts = [inner for outer in contexts for inner in outer.each(targets, rows)]
    return contexts


def parameters(function: Function) -> list[str]:
    signature = function.args
    return [each.arg for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)]


def swallows_failures(node: ast.ExceptHandler | ast.expr) -> bool:
    """Whether an `except` clause or a context manager lets a failed assertion pass."""
    if isinstance(node, ast.ExceptHandler):
        caught = [node.type or ast.Name("BaseException")]
        inside = [part for statement in node.body for part in ast.walk(statement)]
        if any(isinstance(part, ast.Raise) or callee(part) == "pytest.fail" for part in inside):
            return False
    elif isinstance(node, ast.Call) and callee(node) in _CATCHERS:
        caught = node.args
    else:
        return False
    return any(callee(part) in _CATCHES_ASSERTIONS for kind in caught for part in ast.walk(kind))


def _argument_names(node: ast.expr) -> list[str]:
    words = [str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant)]
    return " ".join(words).replace(",", " ").split() or [ast.unparse(node)]


def _is_string(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_exit(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name("__test__")], ast.Constant(False)):
            return True
        case ast.Expr(value) | ast.Assign(value=value):
            return callee(value) in _EXITS
    return isinstance(statement, ast.Return | ast.Continue | ast.Break)
