"""Binds the cases of a `.feature` file to their steps, and finds unused step definitions."""

from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType

import pytest

from trivet.config.project import Suite
from trivet.findings import Code, Finding
from trivet.plugin import compat
from trivet.plugin.state import State
from trivet.plugin.stories.case_item import NO_SKIPS
from trivet.stories.arguments import Signature
from trivet.stories.catalog import Catalog
from trivet.stories.dropped_steps import defined_steps_in_descriptions
from trivet.stories.find_files import is_feature, step_files_in
from trivet.stories.model import Story
from trivet.stories.runner import BoundCase, StepBinder, StepMatcher
from trivet.stories.steps import Declaration, Definition, declared_in


class StoryLibrary:
    """The project's stories and step definitions, each read once for all the feature files."""

    def __init__(self, state: State) -> None:
        self.state, self._config = state, state.config
        self._catalog: Catalog | None = None
        self._step_files: dict[str, list[ModuleType]] = {}
        self._folders: dict[Path, tuple[list[Declaration], dict[Definition, Signature]]] = {}
        """The stories of one folder see the same steps and fixtures."""
        self._matchers: dict[tuple[str, frozenset[Declaration]], StepMatcher] = {}

    def cases_in(self, feature: pytest.File) -> list[BoundCase]:
        suite = self.state.suite_of(feature)
        assert suite
        story = self._story(feature.path, suite)
        if feature.path.parent not in self._folders:
            declared = declared_in(self._step_modules(feature, suite))
            self._folders[feature.path.parent] = declared, {}
        declared, signatures = self._folders[feature.path.parent]
        key = suite.name, frozenset(declared)
        is_new = key not in self._matchers
        if is_new:
            self._matchers[key] = StepMatcher(declared, suite.root)
        matcher = self._matchers[key]

        def is_fixture(name: str) -> bool:
            return name == "request" or compat.has_fixture(name, feature)

        binder = StepBinder(matcher, is_fixture, signatures)
        bound_cases = [binder.bound_case(story, case) for case in story.cases()]
        if is_new:
            # Check the unused definitions here. The rest are checked by a story that uses them.
            used = _used(matcher, self._stories_of(suite))
            for definition in matcher.expressions:
                if definition not in used and definition.file.is_relative_to(suite.folder):
                    binder.signature(definition)
        dropped = defined_steps_in_descriptions(story.document["feature"], story.source, matcher)
        _fail_on([*binder.findings, *(line.finding_in(story.file) for line in dropped)])
        return bound_cases

    def unused_definitions(
        self, bound_cases: list[BoundCase], paths_left_out: Callable[[Suite], set[Path]]
    ) -> list[Finding]:
        """Report definitions that match no step, even in a case that fails early or is skipped."""
        project = self.state.project
        run_in_full = {
            suite.name
            for suite in project.suites.values()
            if not self._stories_of(suite)
            or not any(is_feature(path) or path.is_dir() for path in paths_left_out(suite))
        }

        def can_be_checked(definition: Definition) -> bool:
            suite = project.suite_holding(definition.file)
            if suite:
                return suite.name in run_in_full and bool(self._stories_of(suite))
            is_installed = "site-packages" in definition.file.parts
            return run_in_full == set(project.suites) and not is_installed

        matchers = dict.fromkeys(bound_case.matcher for bound_case in bound_cases)
        declared = [each for matcher in matchers for each in matcher.expressions]
        # No matcher has the steps of a conftest file that has no story below it.
        in_plugins = declared_in(module for module, _ in self._plugin_modules())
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

    def _story(self, file: Path, suite: Suite) -> Story:
        is_first = self._catalog is None
        catalog = self._catalog = self._catalog or Catalog(self.state.project)
        catalog.include(file, suite.name)  # the catalog skips hidden folders; pytest may not
        findings = catalog.findings_for(file)
        if is_first:
            findings = findings + catalog.settings_findings
        _fail_on(findings)
        return catalog.stories[file.resolve()]

    def _stories_of(self, suite: Suite) -> list[Story]:
        assert self._catalog
        return [story for story in self._catalog.stories.values() if story.suite == suite.name]

    def _step_modules(self, feature: pytest.File, suite: Suite) -> list[ModuleType]:
        """Return plugin modules, the conftest files above the feature, and the suite's steps."""
        if suite.name not in self._step_files:
            files = step_files_in(suite.folder)
            with compat.rewriting_asserts(files, self._config):  # they may import one another
                self._step_files[suite.name] = [self._import(file) for file in files]
            parents = (node for node in feature.listchain() if isinstance(node, pytest.Collector))
            top = next(filter(self.state.suite_at, parents), feature.session)
            for module in self._step_files[suite.name]:
                compat.register_fixtures_of(module, top)
        plugins = [
            module
            for module, file in self._plugin_modules()
            if file.name != "conftest.py" or feature.path.is_relative_to(file.parent)
        ]
        return [*plugins, *self._step_files[suite.name]]

    def _plugin_modules(self) -> list[tuple[ModuleType, Path]]:
        plugins = (plugin for _, plugin in self._config.pluginmanager.list_name_plugin())
        return [(p, Path(p.__file__)) for p in plugins if isinstance(p, ModuleType) and p.__file__]

    def _import(self, file: Path) -> ModuleType:
        try:
            return compat.import_as_test(file, self._config)
        except pytest.skip.Exception as skip:
            raise pytest.Collector.CollectError(f"{file} skips ({skip}). {NO_SKIPS}") from None


def _fail_on(findings: list[Finding]) -> None:
    if findings:
        raise pytest.Collector.CollectError("\n".join(map(str, findings)))


def _used(matcher: StepMatcher, stories: Iterable[Story]) -> set[Definition]:
    texts = {step.text for story in stories for case in story.cases() for step in case.steps}
    return {match.definition for text in texts for match in matcher.matches(text)}
