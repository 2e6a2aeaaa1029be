"""Telling the calls that assert something from the calls that do not."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from trivet.claims.claim import ParseError
from trivet.claims.find_test_files import FileClassifier
from trivet.claims.parsed_module import Definition, Module, callee

_ASSERTING = re.compile(
    r"_*(assert|expect)($|_\w*|[A-Z]\w*)|eventually"
    r"|pytest\.(raises|warns|deprecated_call|fail|RaisesGroup)"
    r"|(not_)?to_(be|have|contain|match)_\w+"
)
_CHECKING = re.compile(r"_*(check|verify|ensure|should|must)_(?!output$|call$)\w+")
_DEFINES_HELPER = re.compile(rb"def _*(assert|expect|check|verify|ensure|should|must)_")


class FileTree:
    """A repository's files at one moment. Each is parsed when it is first needed."""

    def __init__(self, files: Mapping[str, bytes], changed: list[str]) -> None:
        self.files = files
        self.layout = FileClassifier(files)
        self._changed = [path for path in changed if path in files]
        self._modules: dict[str, Module] = {}
        self._asserts: dict[Definition, bool] = {}

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(path, self.files[path])
        return self._modules[path]

    @cached_property
    def test_files(self) -> set[str]:
        python = (path for path in self.files if path.endswith(".py"))
        return {path for path in python if self.layout.serves_tests(path, self.files[path])}

    @cached_property
    def mentions(self) -> Counter[bytes]:
        """How often each word stands in the test files."""
        words = (re.findall(rb"[\w\x80-\xff]+", self.files[path]) for path in self.test_files)
        return Counter(word for some in words for word in some)

    def may_hold_claims(self, path: str) -> bool:
        return path in self.test_files or _DEFINES_HELPER.search(self.files[path]) is not None

    def definitions(self, path: str) -> list[Definition]:
        """Outside the tests, only what is named as an assertion helper and used by a test."""
        return [
            found
            for found in self.module(path).definitions
            if path in self.test_files
            or (_is_helper_name(found.node.name) and found.node.name.encode() in self.mentions)
        ]

    def is_assertion(self, call: ast.Call, module: Module, *, is_statement: bool) -> bool:
        link: ast.expr = call
        while isinstance(link, ast.Call | ast.Attribute):
            if isinstance(link, ast.Call) and _is_asserting_call(link):
                return True
            link = link.func if isinstance(link, ast.Call) else link.value
        is_check = is_statement and _CHECKING.fullmatch(callee(call)) is not None
        if not (found := self.definition_of(call, module)):
            return is_check
        raises = is_check and any(isinstance(node, ast.Raise) for node in ast.walk(found.node))
        return raises or self._does_assert(found)

    def definition_of(self, call: ast.Call, module: Module) -> Definition | None:
        candidates = self._index.get(callee(call), [])
        if isinstance(call.func, ast.Attribute):
            owner = ast.unparse(call.func.value) if candidates else ""
            # A page object's `goto` or `click` is not Playwright's.
            if re.match(r"(\w+\.)?page\b", owner):
                return None
            origin = module.imports.get(owner, "")
            candidates = [c for c in candidates if c.classes or _is_within(c, origin)]
        elif origin := module.imports.get(callee(call), ""):
            package = origin.rpartition(".")[0]
            candidates = [c for c in candidates if not package or _is_within(c, package)]
        else:
            # Another file's function comes unimported only as a fixture, or by `import *`.
            is_open = "*" in module.imports
            candidates = [
                c
                for c in candidates
                if not c.classes and (c.module is module or c.node.decorator_list or is_open)
            ]
        return min(candidates, key=lambda c: c.module is not module, default=None)

    def _does_assert(self, definition: Definition) -> bool:
        if definition not in self._asserts:
            self._asserts[definition] = False  # for a helper that calls itself
            self._asserts[definition] = any(
                is_assert_statement(node)
                or (
                    isinstance(node, ast.Call)
                    and self.is_assertion(node, definition.module, is_statement=False)
                )
                for node in ast.walk(definition.node)
            )
        return self._asserts[definition]

    @cached_property
    def _index(self) -> dict[str, list[Definition]]:
        imported = set()
        for path in self.test_files.intersection(self._changed):
            with suppress(ParseError):
                imported |= {*".".join(self.module(path).imports.values()).split(".")}
        index = defaultdict(list)
        for path in self.files:
            is_support = path in self.test_files and not self.layout.is_collected(path)
            is_near = is_support or path in self._changed or PurePosixPath(path).stem in imported
            if is_near and path.endswith(".py") and self.may_hold_claims(path):
                with suppress(ParseError):
                    for definition in self.definitions(path):
                        index[definition.node.name].append(definition)
        return index


def is_assert_statement(node: ast.AST) -> bool:
    if isinstance(node, ast.Raise):
        return node.exc is not None and callee(node.exc) == "AssertionError"
    return isinstance(node, ast.Assert)


def _is_asserting_call(call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Name("self"), "fail") | ast.Attribute(ast.Name("expect"), "soft"):
            return True
    return _ASSERTING.fullmatch(callee(call)) is not None


def _is_helper_name(name: str) -> bool:
    return bool(_ASSERTING.fullmatch(name) or _CHECKING.fullmatch(name))


def _is_within(definition: Definition, dotted: str) -> bool:
    return dotted.rpartition(".")[2] in definition.module.path.removesuffix(".py").split("/")
