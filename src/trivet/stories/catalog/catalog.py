"""Every story of a project, and everything that is wrong with them."""

from collections import defaultdict
from pathlib import Path

from gherkin.stream.id_generator import IdGenerator

from trivet.config.project import Project
from trivet.findings import Code, Finding, Source
from trivet.stories.catalog.find_files import features_in, shown
from trivet.stories.catalog.gherkin_tree import RuleViolation
from trivet.stories.catalog.model import Story
from trivet.stories.catalog.parsing import UnreadableFeature, compile_story, parse, read_source
from trivet.stories.catalog.structure_rules import structure_violations
from trivet.stories.catalog.tag_rules import ids_in, tag_violations
from trivet.text import did_you_mean


class Catalog:
    def __init__(self, project: Project) -> None:
        self.stories: dict[Path, Story] = {}
        """By real path. A file with a fault of its own has none."""
        self.findings: list[Finding] = []
        self._project = project
        self._concerning: defaultdict[Path, list[Finding]] = defaultdict(list)
        self._first_use: dict[str, tuple[Path, str]] = {}
        self._ids = IdGenerator()
        for suite in project.suites.values():
            for path in features_in(suite.folder):
                self.include(path, suite.name)
        self.orphans = [] if self.findings else self._captures_without_a_case()
        """The findings that belong to no story's file."""
        self.findings += self.orphans

    def concerning(self, path: Path) -> list[Finding]:
        return self._concerning[path.resolve()]

    def include(self, path: Path, suite: str) -> None:
        real, file = path.resolve(), shown(path, self._project.root)
        if real in self._concerning:
            return
        self._concerning[real] = []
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
                hint = "Ids are unique across the whole catalog."
                self._report(RuleViolation(line, Code.STORY_ID, message, hint), file, real, other)
            else:
                self._first_use[name] = real, f"{file}:{line}"
        if not violations:
            self.stories[real] = compile_story(document, source, suite, self._ids)

    def _report(self, violation: RuleViolation, file: str, *paths: Path) -> None:
        source = Source(file=file, line=violation.line)
        finding = Finding(
            code=violation.code, source=source, message=violation.message, hint=violation.hint
        )
        self.findings.append(finding)
        for path in set(paths):
            self._concerning[path].append(finding)

    def _captures_without_a_case(self) -> list[Finding]:
        cases = {case.id for story in self.stories.values() for case in story.cases()}
        return [
            Finding(
                code=Code.STORY_CAPTURE,
                source=self._line_naming(capture.case),
                message=f"The capture '{name}' belongs to '{capture.case}', which is no case.",
                hint=did_you_mean(capture.case, cases),
            )
            for name, capture in self._project.stories.captures.items()
            if capture.case not in cases
        ]

    def _line_naming(self, text: str) -> Source:
        file = self._project.file
        lines = enumerate(file.read_text(encoding="utf-8-sig").replace("'", '"').split("\n"), 1)
        return Source(file=file.name, line=next((n for n, s in lines if f'"{text}"' in s), 1))
