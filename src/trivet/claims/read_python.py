"""Reads the claims in a Python file."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from trivet.claims.assertion_helpers import FileTree, is_assert_statement
from trivet.claims.cases_and_conditions import (
    AssertionContext,
    contexts_of,
    parameters,
    swallows_failures,
)
from trivet.claims.claim import NEVER_RUN, Claim, Location, Value
from trivet.claims.python_module import (
    Function,
    Module,
    Names,
    ParsedFunction,
    assignments,
    callee,
    fingerprint,
    names_in,
)

_MAX_HELPER_DEPTH = 4
_CAUGHT = "where a failure is caught"
_ASSERTS_ON_BLOCK = re.compile(r"raises|warns|deprecated_call", re.IGNORECASE)
_MARK = re.compile(r"(\w+\.)?mark\.")
_CALLED_BY_RUNNER = re.compile(r"test|pytest_|set_?up|tear_?down|__", re.IGNORECASE)


def read_python(tree: FileTree, path: str) -> list[Claim]:
    module = tree.module(path)
    claims: list[Claim] = []
    if path in tree.test_files:
        code = [line for line in module.tree.body if not isinstance(line, Function | ast.ClassDef)]
        claims += _Reader(tree, module, "(module)").block(code, AssertionContext(Names()))
    for definition in tree.definitions(path):
        node = definition.node
        reader = _Reader(tree, module, definition.scope, fingerprint(node.body, {}))
        reason = _why_never_run(tree, definition)
        for context in contexts_of(definition):
            if reason:
                context = context.under(f"{NEVER_RUN}: {reason}")
            for decorator in node.decorator_list:
                if callee(decorator).startswith("expect_"):
                    claims += reader.expression(decorator, context)
            claims += reader.block(node.body, context)
    return claims


def _why_never_run(tree: FileTree, definition: ParsedFunction) -> str | None:
    name = definition.node.name
    if name.startswith("test"):
        return _why_not_collected(tree, definition)
    decorators = map(ast.unparse, definition.node.decorator_list)
    is_registered = any(not _MARK.match(decorator) for decorator in decorators)
    if is_registered or _CALLED_BY_RUNNER.match(name) or tree.mentions[name.encode()] > 1:
        return None
    if definition.module.path not in tree.test_files:
        return None  # it was read only because a test mentions it
    return "it is not a test, and nothing calls it"


def _why_not_collected(tree: FileTree, test: ParsedFunction) -> str | None:
    module = test.module
    if module.last_definitions[test.scope] is not test:
        return "a later test has the same name"
    if test.classes:
        owner = test.classes[0]
        classes = [node for node in module.tree.body if isinstance(node, ast.ClassDef)]
        if owner in classes and {node.name: node for node in classes}[owner.name] is not owner:
            return "a later class has the same name"
        if tree.mentions[owner.name.encode()] > 1:
            return None  # another class may inherit it
        if not (owner.bases or tree.classifier.may_collect_class(owner.name)):
            return "pytest does not collect a class of this name"
    if not tree.classifier.is_collected(module.path):
        return "pytest does not collect a file of this name"
    return None


@dataclass(frozen=True)
class _Reader:
    tree: FileTree
    module: Module
    scope: str
    test_body: int = 0
    depth: int = 0

    def block(self, statements: Sequence[ast.stmt], context: AssertionContext) -> Iterator[Claim]:
        for statement in statements:
            yield from self._statement(statement, context)
            for target, value in assignments(statement):
                written = fingerprint(value, context.names.written)
                context.names.assign(target, value)
                if self.depth and isinstance(target, ast.Name):
                    context.names.written[target.id] = written  # its caller has no such name
            context = context.after(statement)

    def expression(
        self, node: ast.AST, context: AssertionContext, *, is_statement: bool = False
    ) -> Iterator[Claim]:
        if isinstance(node, ast.Call) and self._asserts(node, is_statement=is_statement):
            claim = self._claim(node, [node], context)
            helper = self.tree.definition_of(node, self.module)
            if helper and self.depth < _MAX_HELPER_DEPTH:
                caller = replace(context, names=context.names.copy())
                inlined = partial(self._inlined, claim, node, helper, caller)
                claim = replace(claim, helper=(helper.module.path, helper.scope), inlined=inlined)
            yield claim
            return
        is_whole = isinstance(node, ast.Expr) or (is_statement and isinstance(node, ast.Await))
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                yield from self._statement(child, context)
            elif not isinstance(child, (ast.Name, ast.Constant, ast.expr_context)):
                yield from self.expression(child, context, is_statement=is_whole)

    def _statement(self, node: ast.stmt, context: AssertionContext) -> Iterator[Claim]:
        match node:
            case ast.Assert(test=test):
                yield from (self._claim(node, [part], context) for part in _conjuncts(test))
            case ast.Raise() if is_assert_statement(node):
                yield self._claim(node, [node], context)
            case ast.If(test=test):
                yield from self.expression(test, context)
                yield from self.block(node.body, context.under("if {}", test))
                yield from self.block(node.orelse, context.under("unless {}", test))
            case ast.While(test=test) if not isinstance(test, ast.Constant):
                yield from self.expression(test, context)
                yield from self.block(node.body, context.under("while {}", test))
                yield from self.block(node.orelse, context)
            case ast.Match():
                yield from self.expression(node.subject, context)
                for arm in node.cases:
                    yield from self.block(arm.body, context.under("case {}", arm.pattern))
            case ast.For() | ast.AsyncFor():
                yield from self.expression(node.iter, context)
                targets = [ast.unparse(t) for t in getattr(node.target, "elts", [node.target])]
                for iteration in context.each(targets, node.iter):
                    yield from self.block(node.body, iteration)
                yield from self.block(node.orelse, context)
            case ast.With() | ast.AsyncWith():
                yield from self._with(node, context)
            case ast.Try() | ast.TryStar():
                if any(map(swallows_failures, node.handlers)):
                    yield from self.block(node.body, context.under(_CAUGHT))
                else:
                    yield from self.block(node.body, context)
                for handler in node.handlers:
                    caught = handler.type or ast.Name("BaseException")
                    yield from self.block(handler.body, context.under("except {}", caught))
                yield from self.block([*node.orelse, *node.finalbody], context)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield from self.block(node.body, replace(context, names=context.names.copy()))
            case _:
                yield from self.expression(node, context)

    def _with(self, node: ast.With | ast.AsyncWith, context: AssertionContext) -> Iterator[Claim]:
        for item in node.items:
            manager = item.context_expr
            is_claim = isinstance(manager, ast.Call) and self._asserts(manager)
            if is_claim and _ASSERTS_ON_BLOCK.search(callee(manager)):
                claim = self._claim(manager, [manager, *node.body], context)
                body = "; ".join(map(self.module.text, node.body))
                text = f"with {claim.site.text}: {body}"
                yield replace(claim, site=replace(claim.site, text=text))
            else:
                yield from self.expression(manager, context)
            if swallows_failures(manager):
                context = context.under(_CAUGHT)
            if item.optional_vars:
                context.names.assign(item.optional_vars, manager)
        yield from self.block(node.body, context)

    def _asserts(self, call: ast.Call, *, is_statement: bool = False) -> bool:
        return self.tree.is_assertion(call, self.module, is_statement=is_statement)

    def _claim(
        self, node: ast.stmt | ast.expr, code: list[ast.AST], context: AssertionContext
    ) -> Claim:
        names = context.names
        stated = {name: names.values[name] for name in names_in(code) if name in names.values}
        return Claim(
            site=Location(self.module.path, node.lineno, self.scope, self.module.text(node)),
            written=fingerprint(code, names.written),
            resolved=fingerprint(code, names.resolved),
            test_body=self.test_body,
            case=", ".join(f"{name} = {value.text}" for name, value in context.case.items()),
            values=stated | dict(context.case),
            conditions=context.conditions,
            is_in_test=self.scope.rpartition(".")[2].startswith("test"),
        )

    def _inlined(
        self, claim: Claim, call: ast.Call, helper: ParsedFunction, caller: AssertionContext
    ) -> list[Claim]:
        names = helper.module.names.copy()
        values = dict(claim.values)
        for name, argument in _arguments(call, helper).items():
            names.forget(name)
            names.written[name] = fingerprint(argument, caller.names.written)
            names.resolved[name] = fingerprint(argument, caller.names.resolved)
            # Two calls to one helper differ by any argument, even one that no assertion names.
            values[f"{helper.scope}({name})"] = Value(ast.unparse(argument), names.written[name])
        reader = replace(self, module=helper.module, depth=self.depth + 1)
        found = reader.block(helper.node.body, replace(caller, names=names))
        return [replace(each, site=claim.site, values=values) for each in found]


def _arguments(call: ast.Call, helper: ParsedFunction) -> dict[str, ast.expr]:
    signature = helper.node.args
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    given = list(call.args)
    if positional[:1] == ["self"] and isinstance(call.func, ast.Attribute):
        given.insert(0, call.func.value)
    pairs = [
        *zip(reversed(positional), reversed(signature.defaults), strict=False),
        *zip(parameters(helper.node)[len(positional) :], signature.kw_defaults, strict=True),
        *zip(positional, given, strict=False),
        *((option.arg, option.value) for option in call.keywords),
    ]
    return {name: value for name, value in pairs if name and value}


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [part for value in test.values for part in _conjuncts(value)]
    return [test]
