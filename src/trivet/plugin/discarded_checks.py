"""Fails a test for a check that cannot fail, in its own code or in the code that it uses."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import FunctionType

import pytest

from trivet.claims.discarded_checks import Discarded, discarded_in, only_returns_a_predicate
from trivet.claims.reached_code import ReachedCode, file_of
from trivet.findings import Code, Finding, Source
from trivet.findings.causes import summarise
from trivet.findings.known import WITHOUT_KNOWN
from trivet.plugin import compat
from trivet.plugin.completeness import FAILED_WITH
from trivet.plugin.state import State, Wrapper
from trivet.plugin.stories.case_item import CaseTest
from trivet.support.files import relative_path


class DiscardedChecksPlugin:
    def __init__(self, state: State) -> None:
        self._state = state
        self._found: dict[pytest.Item, list[Finding]] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        state = self._state
        if state.is_dry_run:
            return
        search = _Search(state)
        for item in session.items:
            if isinstance(item, pytest.Function) and state.suite_of(item):
                self._found[item] = search.findings_for(item)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        """The body runs first, so that one run shows all that is wrong with the test."""
        __tracebackhide__ = True
        yield
        findings = item.stash[FAILED_WITH] = WITHOUT_KNOWN.get()(self._found.get(item, []))
        if findings:
            pytest.fail(summarise(findings), pytrace=False)


class _Search:
    def __init__(self, state: State) -> None:
        self._root = state.project.root
        self._code = ReachedCode(self._root, lambda file: bool(state.suite_holding(file)))
        self._findings_in = cache(self._read)
        self._is_only_playwrights = cache(self._no_other_class_has)
        self._by_starts: dict[tuple[object, ...], list[Finding]] = {}

    def findings_for(self, item: pytest.Function) -> list[Finding]:
        starts = [item.function, item.cls, *compat.fixture_functions(item)]
        if isinstance(item, CaseTest):
            matches = (match for step in item.bound_case.steps for match in step.matches)
            starts += [match.definition.function for match in matches]
        key = tuple(starts)  # the same for each of a test's parameters
        if key not in self._by_starts:
            found = (
                one for each in self._code.reached_from(starts) for one in self._findings_in(each)
            )
            self._by_starts[key] = list({(one.source, one.message): one for one in found}.values())
        return self._by_starts[key]

    def _read(self, function: FunctionType) -> list[Finding]:
        definition = self._code.definition_of(function)
        assert definition
        return [
            self._finding(function, one)
            for one in discarded_in(definition.node, function.__globals__)
            if not one.unless_others_have or self._is_only_playwrights(one.unless_others_have)
        ]

    def _finding(self, function: FunctionType, discarded: Discarded) -> Finding:
        file = relative_path(Path(file_of(function)).resolve(), self._root.resolve())
        return Finding(
            code=Code.CHECK_DISCARDED,
            source=Source(file=file, line=discarded.line),
            message=f"`{discarded.code}` {discarded.reason}, so it checks nothing.",
            subject=f"{discarded.code} in {function.__code__.co_qualname}",
        )

    def _no_other_class_has(self, name: str) -> bool:
        """A page object's own `is_visible` may well assert, and then it needs no result."""
        for kind in _loaded_classes():
            method = vars(kind).get(name)
            if not callable(method) or kind.__module__.startswith("playwright."):
                continue
            definition = type(method) is FunctionType and self._code.definition_of(method)
            if not definition or not only_returns_a_predicate(definition.node):
                return False
        return True


def _loaded_classes() -> Iterator[type]:
    pending: list[type] = [object]
    seen = set()
    while pending:
        kind = pending.pop()
        if id(kind) not in seen:
            seen.add(id(kind))
            pending += type.__subclasses__(kind)
            yield kind
