"""Every story of a project, and everything that is wrong with them."""

from collections import defaultdict
from pathlib import Path

from gherkin.stream.id_generator import IdGenerator

from trivet.config.project import Project
from trivet.findings import Finding, Source
from trivet.stories.files import features_in, shown
from trivet.stories.model import Story
from trivet.stories.parsing import Unreadable, compile_story, parse, read_source
from trivet.stories.structure import structure_faults
from trivet.stories.syntax import Fault
from trivet.stories.tags import ids_in, tag_faults
from trivet.text import nearest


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
        except Unreadable as error:
            self._report(error.fault, file, real)
            return
        feature = document["feature"]
        registry = self._project.stories.tags
        faults = [*structure_faults(feature, source), *tag_faults(feature, registry)]
        for fault in sorted(faults):
            self._report(fault, file, real)
        for name, line in sorted(ids_in(feature), key=lambda found: found[1]):
            if name in self._first_use:
                other, place = self._first_use[name]
                message = f"The id '{name}' is already used at {place}."
                hint = "Ids are unique across the whole catalog."
                self._report(Fault(line, "story-id", message, hint), file, real, other)
            else:
                self._first_use[name] = real, f"{file}:{line}"
        if not faults:
            self.stories[real] = compile_story(document, source, suite, self._ids)

    def _report(self, fault: Fault, file: str, *paths: Path) -> None:
        source = Source(file=file, line=fault.line)
        finding = Finding(code=fault.code, source=source, message=fault.message, hint=fault.hint)
        self.findings.append(finding)
        for path in set(paths):
            self._concerning[path].append(finding)

    def _captures_without_a_case(self) -> list[Finding]:
        cases = {case.id for story in self.stories.values() for case in story.cases()}
        return [
            Finding(
                code="story-capture",
                source=self._line_naming(capture.case),
                message=f"The capture '{name}' belongs to '{capture.case}', which is no case.",
                hint=nearest(capture.case, cases),
            )
            for name, capture in self._project.stories.captures.items()
            if capture.case not in cases
        ]

    def _line_naming(self, text: str) -> Source:
        file = self._project.file
        lines = enumerate(file.read_text(encoding="utf-8-sig").replace("'", '"').split("\n"), 1)
        return Source(file=file.name, line=next((n for n, s in lines if f'"{text}"' in s), 1))
