"""Parses a Python file, indexes its names, and fingerprints its code regardless of formatting."""

import ast
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source

from trivet.claims.claim import ParseError, Value

_LAYOUT_FIELDS = ("ctx", "kind", "type_comment")
_SYMMETRIC = (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)
_LOCATORS = ("get_by_", "locator", "frame_locator")
_FLAT = ("pytest", "trivet")
"""Libraries whose functions are as often imported as called through the package."""

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Module:
    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        try:
            source = decode_source(content)
            self.tree = parse(source)
        except SyntaxError as error:
            raise ParseError(f"line {error.lineno or 1}: {error.msg}") from None
        except ValueError as error:
            raise ParseError(str(error)) from None
        self._lines = source.split("\n")
        self.imports: dict[str, str] = {}
        """Each imported name, and its full dotted name."""
        calls = []
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call):
                calls.append(node)
            elif isinstance(node, ast.Import):
                self.imports |= {a.asname or a.name: a.name for a in node.names}
            elif isinstance(node, ast.ImportFrom):
                package = node.module or ""
                self.imports |= {a.asname or a.name: f"{package}.{a.name}" for a in node.names}
        self._normalise_callees(calls)
        self.definitions = list(self._definitions(self.tree, ()))
        self.last_definitions = {each.scope: each for each in self.definitions}

    @cached_property
    def names(self) -> "Names":
        names = Names()
        for statement in self.tree.body:
            for target, value in assignments(statement):
                names.assign(target, value)
        return names

    def text(self, node: ast.stmt | ast.expr) -> str:
        """Return a node's source text. A node that spans several lines is reformatted onto one."""
        if node.lineno == node.end_lineno:
            line = self._lines[node.lineno - 1].encode()  # the offsets count bytes
            return line[node.col_offset : node.end_col_offset].decode()
        return " ".join(line.strip() for line in ast.unparse(node).splitlines())

    def _normalise_callees(self, calls: list[ast.Call]) -> None:
        """Give aliases such as `raises`, `pt.raises` and `pytest.raises` the same name."""
        for call in calls:
            match call.func:
                case ast.Name(id=name) if name in self.imports:
                    full = self.imports[name]
                case ast.Attribute(ast.Name(id=owner), name) if self.imports.get(owner) in _FLAT:
                    full = f"{self.imports[owner]}.{name}"
                case _:
                    continue
            spelling = full if full.startswith("pytest.") else full.rpartition(".")[2]
            self.imports.setdefault(spelling, full)
            call.func = ast.copy_location(ast.Name(spelling), call.func)

    def _definitions(
        self, node: ast.AST, classes: tuple[ast.ClassDef, ...]
    ) -> Iterator["ParsedFunction"]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, Function):
                yield ParsedFunction(self, child, classes)
            elif isinstance(child, ast.ClassDef):
                yield from self._definitions(child, (*classes, child))
            elif not isinstance(child, ast.expr):
                yield from self._definitions(child, classes)


@dataclass(frozen=True, eq=False)
class ParsedFunction:
    module: Module
    node: Function
    classes: tuple[ast.ClassDef, ...]

    @property
    def scope(self) -> str:
        return ".".join([*(owner.name for owner in self.classes), self.node.name])


@dataclass
class Names:
    written: dict[str, int] = field(default_factory=dict)
    """The fingerprints of a helper's arguments, as its caller wrote them."""
    resolved: dict[str, int] = field(default_factory=dict)
    values: dict[str, Value] = field(default_factory=dict)
    """The names whose value is part of any assertion that mentions them."""
    lists: dict[str, list[ast.expr]] = field(default_factory=dict)

    def copy(self) -> "Names":
        return Names({**self.written}, {**self.resolved}, {**self.values}, {**self.lists})

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        key = fingerprint(value, self.resolved)
        if not isinstance(target, ast.Name):
            for place, part in enumerate(getattr(target, "elts", ())):
                if isinstance(part, ast.Name):
                    self.forget(part.id)
                    self.resolved[part.id] = hash((key, place))
            return
        name = target.id
        items = self.items(value)
        is_expected = name.isupper() or name.startswith(("expect", "want"))
        is_part_of_claim = is_expected or self._is_locator_or_constant(value)
        self.forget(name)
        # An empty container is filled later, so its initial value says nothing.
        if items == [] or (isinstance(value, ast.Dict) and not value.keys):
            return
        self.resolved[name] = key
        if is_part_of_claim:
            self.values[name] = Value(ast.unparse(value), key)
        if items:
            self.lists[name] = items

    def forget(self, name: str) -> None:
        for known in (self.written, self.resolved, self.values, self.lists):
            known.pop(name, None)

    def items(self, node: ast.expr) -> list[ast.expr] | None:
        """Return the items of a literal list, tuple or set, or of a name that was assigned one."""
        if isinstance(node, ast.Name):
            return self.lists.get(node.id)
        if not isinstance(node, ast.List | ast.Tuple | ast.Set):
            return None
        has_starred = any(isinstance(item, ast.Starred) for item in node.elts)
        return None if has_starred else node.elts

    def _is_locator_or_constant(self, value: ast.expr) -> bool:
        parts = list(ast.walk(value))
        if any(isinstance(p, ast.Attribute) and p.attr.startswith(_LOCATORS) for p in parts):
            return True
        return all(part.id in self.values for part in parts if isinstance(part, ast.Name))


def parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def fingerprint(node: object, meanings: Mapping[str, int]) -> int:
    """Hash a syntax tree. A name that is in `meanings` is hashed as the code assigned to it."""
    # This runs for every node, several times, and a `match` statement is slower.
    if isinstance(node, ast.Name):
        return meanings.get(node.id) or hash(("name", node.id))
    if isinstance(node, list):
        return hash(tuple([fingerprint(item, meanings) for item in node]))
    if not isinstance(node, ast.AST):
        return hash(repr(node))
    if isinstance(node, ast.Call):
        options = sorted([fingerprint(keyword, meanings) for keyword in node.keywords])
        return hash((fingerprint(node.func, meanings), fingerprint(node.args, meanings), *options))
    if isinstance(node, ast.Assert):
        return fingerprint(node.test, meanings)
    if isinstance(node, ast.Await):
        return fingerprint(node.value, meanings)
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and isinstance(node.ops[0], _SYMMETRIC):
        sides = [fingerprint(side, meanings) for side in (node.left, *node.comparators)]
        return hash((type(node.ops[0]), *sorted(sides)))
    parts = [part for name, part in ast.iter_fields(node) if name not in _LAYOUT_FIELDS]
    return hash((type(node), *[fingerprint(part, meanings) for part in parts]))


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def assignments(statement: ast.stmt) -> list[tuple[ast.expr, ast.expr]]:
    match statement:
        case ast.Assign(targets=targets, value=value):
            return [(target, value) for target in targets]
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            return [(target, value)]
        case ast.AugAssign(target=target, op=op, value=value):
            return [(target, ast.BinOp(target, op, value))]
    return []


def callee(node: ast.AST) -> str:
    """Return the name that a call or decorator invokes, such as `click` for `page.click()`."""
    if isinstance(node, ast.Call):
        node = node.func
    match node:
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""
