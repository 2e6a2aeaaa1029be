"""Decides whether a call is an assertion, following it into the project's own helpers."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from trivet.claims.claim import ParseError
from trivet.claims.python_module import Module, ParsedFunction, callee
from trivet.claims.repository import FileClassifier

_ASSERTING = re.compile(
    r"_*(assert|expect)($|_\w*|[A-Z]\w*)|eventually"
    r"|pytest\.(raises|warns|deprecated_call|fail|RaisesGroup)"
    r"|(not_)?to_(be|have|contain|match)_\w+"
)
_CHECKING = re.compile(r"_*(check|verify|ensure|should|must)_(?!output$|call$)\w+")
_DEFINES_HELPER = re.compile(rb"def _*(assert|expect|check|verify|ensure|should|must)_")


class FileTree:
    """One version of a repository's files. Each is parsed when it is first needed."""

    def __init__(self, files: Mapping[str, bytes], changed: list[str]) -> None:
        self.files = files
        self.classifier = FileClassifier(files)
        self.changed = [path for path in changed if path in files]
        self._modules: dict[str, Module] = {}
        self._called: dict[ast.Call, ParsedFunction | None] = {}
        self._asserts: dict[ParsedFunction, bool] = {}

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(path, self.files[path])
        return self._modules[path]

    @cached_property
    def test_files(self) -> set[str]:
        python = (path for path in self.files if path.endswith(".py"))
        return {path for path in python if self.classifier.is_test_code(path, self.files[path])}

    @cached_property
    def mentions(self) -> Counter[bytes]:
        """Count how often each word occurs in the test files."""
        words = (re.findall(rb"[\w\x80-\xff]+", self.files[path]) for path in self.test_files)
        return Counter(word for some in words for word in some)

    def may_hold_claims(self, path: str) -> bool:
        return path in self.test_files or _DEFINES_HELPER.search(self.files[path]) is not None

    def definitions(self, path: str) -> list[ParsedFunction]:
        """Return a test file's functions, or another file's assertion helpers that tests use."""
        return [
            found
            for found in self.module(path).definitions
            if path in self.test_files
            or (_is_helper_name(found.node.name) and found.node.name.encode() in self.mentions)
        ]

    def is_assertion(self, call: ast.Call, module: Module, *, is_statement: bool) -> bool:
        if _has_asserting_link(call):
            return True
        is_check = is_statement and _CHECKING.fullmatch(callee(call)) is not None
        found = self.definition_of(call, module)
        if not found:
            return is_check
        raises = is_check and any(isinstance(node, ast.Raise) for node in ast.walk(found.node))
        return raises or self._does_assert(found)

    def definition_of(self, call: ast.Call, module: Module) -> ParsedFunction | None:
        if callee(call) not in self._index:
            return None
        if call not in self._called:
            self._called[call] = self._find_definition(call, module)
        return self._called[call]

    def _find_definition(self, call: ast.Call, module: Module) -> ParsedFunction | None:
        candidates = self._index[callee(call)]
        if isinstance(call.func, ast.Attribute):
            owner = ast.unparse(call.func.value)
            # A page object's `goto` or `click` is not Playwright's.
            if re.match(r"(\w+\.)?page\b", owner):
                return None
            origin = module.imports.get(owner, "")
            candidates = [c for c in candidates if c.classes or _is_within(c, origin)]
        elif callee(call) in module.imports:
            package = module.imports[callee(call)].rpartition(".")[0]
            candidates = [c for c in candidates if not package or _is_within(c, package)]
        else:
            # A function from another file needs no import if it is a fixture, or after `import *`.
            candidates = [c for c in candidates if not c.classes]
            if "*" not in module.imports:
                candidates = [c for c in candidates if c.module is module or c.node.decorator_list]
        return min(candidates, key=lambda c: c.module is not module, default=None)

    def _does_assert(self, definition: ParsedFunction) -> bool:
        def asserts(node: ast.AST) -> bool:
            if isinstance(node, ast.Call):
                return self.is_assertion(node, definition.module, is_statement=False)
            return is_assert_statement(node)

        if definition not in self._asserts:
            self._asserts[definition] = False  # ends the recursion if the helper calls itself
            self._asserts[definition] = any(map(asserts, ast.walk(definition.node)))
        return self._asserts[definition]

    @cached_property
    def _index(self) -> dict[str, list[ParsedFunction]]:
        imported, changed = set(), set(self.changed)
        for path in self.test_files & changed:
            with suppress(ParseError):
                imported |= {*".".join(self.module(path).imports.values()).split(".")}
        index = defaultdict(list)
        for path in self.files:
            is_support = path in self.test_files and not self.classifier.is_collected(path)
            is_used = is_support or path in changed or PurePosixPath(path).stem in imported
            if is_used and path.endswith(".py") and self.may_hold_claims(path):
                with suppress(ParseError):
                    for definition in self.definitions(path):
                        index[definition.node.name].append(definition)
        return index


def is_assert_statement(node: ast.AST) -> bool:
    if isinstance(node, ast.Raise):
        return node.exc is not None and callee(node.exc) == "AssertionError"
    return isinstance(node, ast.Assert)


def _has_asserting_link(chain: ast.expr) -> bool:
    """Whether any call in a chain such as `expect(row).to_be_visible()` is an assertion."""
    match chain:
        case ast.Call(ast.Attribute(ast.Name("self"), "fail")):
            return True
        case ast.Call(ast.Attribute(ast.Name("expect"), "soft")):
            return True
        case ast.Call():
            return bool(_ASSERTING.fullmatch(callee(chain))) or _has_asserting_link(chain.func)
        case ast.Attribute():
            return _has_asserting_link(chain.value)
    return False


def _is_helper_name(name: str) -> bool:
    return bool(_ASSERTING.fullmatch(name) or _CHECKING.fullmatch(name))


def _is_within(definition: ParsedFunction, dotted: str) -> bool:
    return dotted.rpartition(".")[2] in definition.module.path.removesuffix(".py").split("/")
