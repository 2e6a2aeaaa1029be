"""Collects and selects stories. Cucumber's libraries are imported only when they are needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest
from playwright.sync_api import Page

from trivet.dependencies.extras import require_extra
from trivet.errors import SetupError, TrivetError
from trivet.plugin import compat
from trivet.plugin.completeness import CompletenessPlugin
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import State, Wrapper, offer_fixture
from trivet.plugin.stories.captures import CaseCaptures
from trivet.plugin.stories.case_item import CaseTest, function_for
from trivet.stories.find_files import is_feature, require_stories

if TYPE_CHECKING:
    from trivet.plugin.stories.library import StoryLibrary

_PARTIAL_RUN_OPTIONS = ("trivet_tags", "keyword", "collectonly", "setuponly", "setupplan")


class StoriesPlugin:
    def __init__(self, state: State, completeness: CompletenessPlugin) -> None:
        self._state, self._config, self._completeness = state, state.config, completeness
        self._library: StoryLibrary | None = None
        self._captures: CaseCaptures | None = None
        for flag in ("--trivet-tags", "--trivet-messages", "--trivet-evidence"):
            try:
                if self._config.getoption(flag):
                    require_stories(state.project)
            except TrivetError as error:
                raise pytest.UsageError(f"{as_typed(self._config, flag)}: {error}") from None
        self._tags = _tag_expression(self._config)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Session):
            offer_fixture(collector, self.capture)

    def capture(self) -> Callable[[str, str | Page], None]:
        """`capture(id, url)` gives a declared capture its URL. Pass a Page to capture it now."""
        if not self._captures:
            pytest.fail("The `capture` fixture works only in the steps of a story.", pytrace=False)
        return self._captures.set_target

    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> pytest.Collector | None:
        if not is_feature(file_path) or not self._state.project.suite_holding(file_path):
            return None
        feature = Feature.from_parent(parent, path=file_path)
        feature.load_library = self._load_library
        return feature

    def _load_library(self) -> StoryLibrary:
        """pytest makes a node for each file in a folder, even if it runs only another."""
        if not self._library:
            try:
                require_extra("stories")
            except SetupError as error:
                raise Feature.CollectError(str(error)) from None
            from trivet.plugin.stories.library import StoryLibrary

            self._library = StoryLibrary(self._state)
        return self._library

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self._tags:
            selected = set(filter(self._matches_tags, items))
            self._config.hook.pytest_deselected(items=[one for one in items if one not in selected])
            items[:] = [item for item in items if item in selected]

    def _matches_tags(self, item: pytest.Item) -> bool:
        if not isinstance(item, CaseTest):
            return False
        # Tags also match without '@', as pytest reads an argument that begins with it as a file.
        tags = item.bound_case.case.tags
        return bool(self._tags.evaluate([*tags, *(tag[1:] for tag in tags)]))

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        tests = self._state.tests_of_every_shard(session)
        bound_cases = [item.bound_case for item in tests if isinstance(item, CaseTest)]
        is_partial_run = any(map(self._config.getoption, _PARTIAL_RUN_OPTIONS))
        if not self._library or not bound_cases or session.testsfailed or is_partial_run:
            return
        paths_left_out = partial(self._completeness.paths_left_out, session)
        # Every xdist worker finds the same definitions. The summary prints each of them once.
        for finding in self._library.unused_definitions(bound_cases, paths_left_out):
            self._state.fail_run(str(finding), is_of_whole_run=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._captures = CaseCaptures(item) if isinstance(item, CaseTest) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self) -> Wrapper:
        __tracebackhide__ = True
        result = yield
        if self._captures:
            self._captures.finish()
        return result


class Feature(compat.GeneratedModule):
    load_library: Callable[[], StoryLibrary]

    def collect(self) -> Iterator[CaseTest]:
        library = self.load_library()
        state = library.state
        captured = {capture.case for capture in state.project.stories.captures.values()}
        for bound_case in library.cases_in(self):
            name, more_fixtures = bound_case.case.id, []
            if name in captured and self.config.getoption("trivet_evidence"):
                more_fixtures.append("new_context")
            for test in self.tests_for(name, function_for(bound_case, more_fixtures), CaseTest):
                test.state, test.bound_case = state, bound_case
                yield test

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        if not isinstance(excinfo.value, TrivetError):
            return super().repr_failure(excinfo)
        caller = excinfo.traceback.filter(excinfo)[-1]
        return f"{caller.path}:{caller.lineno + 1}: {excinfo.value}"


def _tag_expression(config: pytest.Config) -> Any:
    if not config.getoption("trivet_tags"):
        return None
    from cucumber_tag_expressions import TagExpressionError, parse

    try:
        return parse(config.getoption("trivet_tags"))
    except TagExpressionError as error:
        raise pytest.UsageError(f"{as_typed(config, '--trivet-tags')}: {error}") from None
