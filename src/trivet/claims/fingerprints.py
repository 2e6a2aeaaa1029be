"""Fingerprints code regardless of its formatting, and tracks the values of a test's variables."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from trivet.claims.claim import Value

_LAYOUT_FIELDS = ("ctx", "kind", "type_comment")
_SYMMETRIC = (ast.Eq, ast.NotEq, ast.Is, ast.IsNot)
_LOCATORS = ("get_by_", "locator", "frame_locator")


def fingerprint(node: object, meanings: Mapping[str, int]) -> int:
    """Hash a syntax tree. A name that is in `meanings` is hashed as the code assigned to it."""
    match node:
        case ast.Name(id=name):
            return meanings.get(name) or hash(("name", name))
        case ast.Compare(left=left, ops=[op], comparators=[right]) if isinstance(op, _SYMMETRIC):
            return hash((type(op), *sorted(fingerprint(side, meanings) for side in (left, right))))
        case ast.Call(func=callee, args=args, keywords=keywords):
            options = sorted(fingerprint(keyword, meanings) for keyword in keywords)
            return hash((fingerprint([callee, args], meanings), *options))
        case ast.Assert(test=inner) | ast.Await(value=inner):
            return fingerprint(inner, meanings)
        case ast.AST():
            parts = [part for name, part in ast.iter_fields(node) if name not in _LAYOUT_FIELDS]
            return hash((type(node), fingerprint(parts, meanings)))
        case list():
            return hash(tuple(fingerprint(item, meanings) for item in node))
    return hash(repr(node))


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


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
        name, items = target.id, self.items(value)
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
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            has_starred = any(isinstance(item, ast.Starred) for item in node.elts)
            return None if has_starred else node.elts
        return self.lists.get(node.id) if isinstance(node, ast.Name) else None

    def _is_locator_or_constant(self, value: ast.expr) -> bool:
        parts = list(ast.walk(value))
        if any(isinstance(p, ast.Attribute) and p.attr.startswith(_LOCATORS) for p in parts):
            return True
        return names_in([value]) <= self.values.keys()
