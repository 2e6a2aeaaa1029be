"""Parses a Python file, and indexes its functions, imports and module-level names."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

from trivet.claims.claim import ParseError
from trivet.claims.fingerprints import Names

Function = ast.FunctionDef | ast.AsyncFunctionDef
_FLAT = ("pytest", "trivet")
"""Libraries whose functions are as often imported as called through the package."""


@dataclass(frozen=True, eq=False)
class ParsedFunction:
    module: "Module"
    node: Function
    classes: tuple[ast.ClassDef, ...]

    @property
    def scope(self) -> str:
        return ".".join([*(owner.name for owner in self.classes), self.node.name])


class Module:
    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        try:
            source = decode_source(content)
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(source)
        except SyntaxError as error:
            raise ParseError(f"line {error.lineno or 1}: {error.msg}") from None
        except ValueError as error:
            raise ParseError(str(error)) from None
        self._lines = source.split("\n")
        self.imports: dict[str, str] = {}
        """Each imported name, and its full dotted name."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
                self.imports |= {a.asname or a.name: package + a.name for a in node.names}
        self._normalise_callees()
        self.definitions = list(self._definitions(self.tree, ()))

    @cached_property
    def names(self) -> Names:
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

    def _normalise_callees(self) -> None:
        """Give aliases such as `raises`, `pt.raises` and `pytest.raises` the same name."""
        for call in ast.walk(self.tree):
            if not isinstance(call, ast.Call):
                continue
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
    ) -> Iterator[ParsedFunction]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, Function):
                yield ParsedFunction(self, child, classes)
            elif isinstance(child, ast.ClassDef):
                yield from self._definitions(child, (*classes, child))
            elif not isinstance(child, ast.expr):
                yield from self._definitions(child, classes)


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
    invoked = node.func if isinstance(node, ast.Call) else node
    if isinstance(invoked, ast.Attribute):
        return invoked.attr
    return invoked.id if isinstance(invoked, ast.Name) else ""
