"""Collects and selects stories. Cucumber's libraries are imported only when they are needed."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from trivet.dependencies.extras import require_extra
from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.plugin.core.shard_state import tests_of_every_shard
from trivet.plugin.core.summary import fail_whole_run
from trivet.plugin.short_flags import as_typed
from trivet.plugin.state import project_of
from trivet.plugin.stories.case_item import CaseTest
from trivet.stories.find_files import is_feature, require_stories

_TAGS = pytest.StashKey[Any]()
_PARTIAL_RUN_OPTIONS = ("trivet_tags", "keyword", "collectonly", "setuponly", "setupplan")
_require_extra_once = cache(require_extra)


def pytest_configure(config: pytest.Config) -> None:
    for flag in ("tags", "messages", "evidence"):
        try:
            if config.getoption(f"trivet_{flag}"):
                require_stories(project_of(config))
                _prepare(config, flag)
        except TrivetError as error:
            typed = as_typed(config, f"--trivet-{flag}")
            raise pytest.UsageError(f"{typed}: {error}") from None


def _prepare(config: pytest.Config, flag: str) -> None:
    if flag == "tags":
        from cucumber_tag_expressions import TagExpressionError, parse

        try:
            config.stash[_TAGS] = parse(config.getoption("trivet_tags"))
        except TagExpressionError as error:
            raise ConfigError(str(error)) from None
    elif flag == "messages":
        from trivet.plugin.stories.cucumber_messages import MessagesWriter

        config.pluginmanager.register(MessagesWriter(config))


class _Unreadable(pytest.File):
    reason = ""

    def collect(self) -> Iterator[pytest.Item]:
        raise self.CollectError(self.reason)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_feature(file_path) or not project_of(parent.config).suite_holding(file_path):
        return None
    try:
        _require_extra_once("stories")
    except SetupError as error:
        unreadable = _Unreadable.from_parent(parent, path=file_path)
        unreadable.reason = str(error)
        return unreadable
    from trivet.plugin.stories.feature_file import Feature

    return Feature.from_parent(parent, path=file_path)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if _TAGS in config.stash:
        selected = {i for i in items if isinstance(i, CaseTest) and _matches_tags(i)}
        config.hook.pytest_deselected(items=[item for item in items if item not in selected])
        items[:] = [item for item in items if item in selected]


def _matches_tags(test: CaseTest) -> bool:
    # Tags also match without '@', because pytest reads an argument that begins with it as a file.
    tags = test.bound_case.case.tags
    return bool(test.config.stash[_TAGS].evaluate([*tags, *(tag[1:] for tag in tags)]))


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    tests = tests_of_every_shard(session)
    bound_cases = [item.bound_case for item in tests if isinstance(item, CaseTest)]
    is_partial_run = any(map(config.getoption, _PARTIAL_RUN_OPTIONS))
    if bound_cases and not session.testsfailed and not is_partial_run:
        from trivet.plugin.stories.feature_file import unused_definitions

        # Every xdist worker finds the same definitions. The summary prints each of them once.
        for finding in unused_definitions(session, bound_cases):
            fail_whole_run(config, str(finding))
