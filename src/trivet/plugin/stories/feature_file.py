"""Collects a `.feature` file as one test for each case, and finds unused step definitions."""

from collections.abc import Iterable, Iterator
from typing import Any

import pytest

from trivet.config.project import Suite
from trivet.errors import TrivetError
from trivet.findings import Code, Finding
from trivet.plugin import compat
from trivet.plugin.core.completeness import paths_left_out
from trivet.plugin.state import project_of, suite_of
from trivet.plugin.stories.case_item import CaseTest, function_for
from trivet.plugin.stories.evidence import fixtures_for
from trivet.plugin.stories.step_files import plugin_modules, step_modules
from trivet.stories.catalog import Catalog
from trivet.stories.find_files import is_feature
from trivet.stories.model import Story
from trivet.stories.runner import BoundCase, StepBinder, StepMatcher
from trivet.stories.steps import Declaration, Definition, declared_in

_CATALOG = pytest.StashKey[Catalog]()
_MATCHERS = pytest.StashKey[dict[tuple[str, frozenset[Declaration]], StepMatcher]]()


class Feature(compat.GeneratedModule):
    def collect(self) -> Iterator[CaseTest]:
        suite = suite_of(self)
        assert suite
        for bound_case in self._bound_cases(self._story(suite), suite):
            name = bound_case.case.id
            function = function_for(bound_case, fixtures_for(self.config, name))
            for test in self.tests_for(name, function, CaseTest):
                test.bound_case = bound_case
                yield test

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        if not isinstance(excinfo.value, TrivetError):
            return super().repr_failure(excinfo)
        caller = excinfo.traceback.filter(excinfo)[-1]
        return f"{caller.path}:{caller.lineno + 1}: {excinfo.value}"

    def _story(self, suite: Suite) -> Story:
        is_first = _CATALOG not in self.config.stash
        if is_first:
            self.config.stash[_CATALOG] = Catalog(project_of(self.config))
        catalog = self.config.stash[_CATALOG]
        catalog.include(self.path, suite.name)  # the catalog skips hidden folders; pytest may not
        about_settings = catalog.settings_findings if is_first else []
        self._fail_on(catalog.findings_for(self.path) + about_settings)
        return catalog.stories[self.path.resolve()]

    def _bound_cases(self, story: Story, suite: Suite) -> list[BoundCase]:
        declared = declared_in(step_modules(self, suite))
        matchers = self.config.stash.setdefault(_MATCHERS, {})
        key = suite.name, frozenset(declared)
        is_new = key not in matchers
        if is_new:
            matchers[key] = StepMatcher(declared, suite.root)
        matcher = matchers[key]
        binder = StepBinder(matcher, self._is_fixture)
        bound_cases = [binder.bound_case(story, case) for case in story.cases()]
        if is_new:
            # Check the unused definitions here. The rest are checked by a story that uses them.
            used = _used(matcher, _stories_of(self.config, suite.name))
            for definition in matcher.expressions:
                if definition not in used and definition.file.is_relative_to(suite.folder):
                    binder.signature(definition)
        self._fail_on(binder.findings)
        return bound_cases

    def _is_fixture(self, name: str) -> bool:
        return name == "request" or compat.has_fixture(name, self)

    def _fail_on(self, findings: list[Finding]) -> None:
        if findings:
            raise self.CollectError("\n".join(map(str, findings)))


def _stories_of(config: pytest.Config, suite: str) -> list[Story]:
    return [story for story in config.stash[_CATALOG].stories.values() if story.suite == suite]


def _used(matcher: StepMatcher, stories: Iterable[Story]) -> set[Definition]:
    texts = {step.text for story in stories for case in story.cases() for step in case.steps}
    return {match.definition for text in texts for match in matcher.matches(text)}


def unused_definitions(session: pytest.Session, bound_cases: list[BoundCase]) -> list[Finding]:
    """Report definitions that match no step, even in a case that fails early or is skipped."""
    config, project = session.config, project_of(session.config)
    run_in_full = {
        name
        for name, suite in project.suites.items()
        if not _stories_of(config, name)
        or not any(is_feature(path) or path.is_dir() for path in paths_left_out(session, suite))
    }

    def can_be_checked(definition: Definition) -> bool:
        if suite := project.suite_holding(definition.file):
            return suite.name in run_in_full and bool(_stories_of(config, suite.name))
        return run_in_full == set(project.suites) and "site-packages" not in definition.file.parts

    matchers = dict.fromkeys(bound_case.matcher for bound_case in bound_cases)
    declared = [each for matcher in matchers for each in matcher.expressions]
    # No matcher has the steps of a conftest file that has no story below it.
    in_plugins = declared_in(module for module, _ in plugin_modules(config))
    declared += [each for each in in_plugins if isinstance(each, Definition)]
    used = {m.definition for case in bound_cases for step in case.steps for m in step.matches}
    return [
        Finding(
            code=Code.STEP_UNUSED,
            source=bound_cases[0].matcher.source(each),
            message=f"No step uses {each.function.__name__}: {each.expression!r}.",
        )
        for each in dict.fromkeys(declared)
        if each not in used and can_be_checked(each)
    ]
