"""Loads every story in a project, and reports those that break the catalog's rules."""

from collections import defaultdict
from pathlib import Path

from gherkin.stream.id_generator import IdGenerator

from trivet.config.project import Project
from trivet.findings import Code, Finding, Source
from trivet.stories.catalog.find_files import display_path, features_in
from trivet.stories.catalog.model import Story
from trivet.stories.catalog.parsing import (
    RuleViolation,
    UnreadableFeature,
    compile_story,
    parse,
    read_source,
)
from trivet.stories.catalog.rules import ids_in, structure_violations, tag_violations
from trivet.support.text import did_you_mean


class Catalog:
    def __init__(self, project: Project) -> None:
        self.stories: dict[Path, Story] = {}
        """Keyed by resolved path. A file that breaks a rule by itself is not included."""
        self.findings: list[Finding] = []
        self._project = project
        self._findings_by_file: defaultdict[Path, list[Finding]] = defaultdict(list)
        self._first_use: dict[str, tuple[Path, str]] = {}
        self._ids = IdGenerator()
        for suite in project.suites.values():
            for path in features_in(suite.folder):
                self.include(path, suite.name)
        self.settings_findings = [] if self.findings else self._captures_without_a_case()
        """The findings that are about `pyproject.toml`, not about a `.feature` file."""
        self.findings += self.settings_findings

    def findings_for(self, path: Path) -> list[Finding]:
        return self._findings_by_file[path.resolve()]

    def include(self, path: Path, suite: str) -> None:
        real, file = path.resolve(), display_path(path, self._project.root)
        if real in self._findings_by_file:
            return
        self._findings_by_file[real] = []
        try:
            source = read_source(path)
            document = parse(source, file, self._ids)
        except UnreadableFeature as error:
            self._report(error.violation, file, real)
            return
        feature = document["feature"]
        registry = self._project.stories.tags
        violations = [*structure_violations(feature, source), *tag_violations(feature, registry)]
        for violation in sorted(violations):
            self._report(violation, file, real)
        for name, line in sorted(ids_in(feature), key=lambda found: found[1]):
            if name in self._first_use:
                other, place = self._first_use[name]
                message = f"The id '{name}' is already used at {place}."
                hint = "Rename one of them. Each id must be unique across all the stories."
                self._report(RuleViolation(line, Code.STORY_ID, message, hint), file, real, other)
            else:
                self._first_use[name] = real, f"{file}:{line}"
        if not violations:
            self.stories[real] = compile_story(document, source, suite, self._ids)

    def _report(self, violation: RuleViolation, file: str, *paths: Path) -> None:
        line, code, message, hint = violation
        source = Source(file=file, line=line)
        finding = Finding(code=code, source=source, message=message, hint=hint)
        self.findings.append(finding)
        for path in set(paths):
            self._findings_by_file[path].append(finding)

    def _captures_without_a_case(self) -> list[Finding]:
        cases = {case.id for story in self.stories.values() for case in story.cases()}
        return [
            Finding(
                code=Code.STORY_CAPTURE,
                source=self._line_in_settings(capture.case),
                message=f"The capture '{name}' belongs to an unknown case, '{capture.case}'.",
                hint=did_you_mean(capture.case, cases),
            )
            for name, capture in self._project.stories.captures.items()
            if capture.case not in cases
        ]

    def _line_in_settings(self, text: str) -> Source:
        file = self._project.file
        lines = enumerate(file.read_text(encoding="utf-8-sig").replace("'", '"').split("\n"), 1)
        return Source(file=file.name, line=next((n for n, s in lines if f'"{text}"' in s), 1))
