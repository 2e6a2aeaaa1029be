"""Loads every story in a project, and checks its structure, ids and tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gherkin.stream.id_generator import IdGenerator

from trivet.config.live import FORGES
from trivet.config.project import Project
from trivet.config.stories import BUILT_IN_KINDS, ID_FORM, ID_PATTERN
from trivet.findings import Code, Finding, Source
from trivet.stories import parsing
from trivet.stories.dropped_steps import mistyped_keywords
from trivet.stories.find_files import features_in
from trivet.stories.model import Story
from trivet.stories.parsing import CASE_ID, Node, RuleViolation, UnreadableFeature, line_of
from trivet.support.files import relative_path
from trivet.support.text import did_you_mean

Registry = Mapping[str, Sequence[str]]
_ID_KIND = {"Feature": "story", "Rule": "rule", "Scenario": "case"}
_ELEMENT_OF_ID = {kind: element for element, kind in _ID_KIND.items()}
_EXACTLY_ONE = ("owner", "risk")
_AT_LEAST_ONE = ("actor", "edition")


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
        self.settings_findings: list[Finding] = []
        """The findings that are about `pyproject.toml`, not about a `.feature` file."""
        if not self.findings:
            self.settings_findings = self._captures_without_a_case()
        self.findings += self.settings_findings

    def findings_for(self, path: Path) -> list[Finding]:
        return self._findings_by_file[path.resolve()]

    def include(self, path: Path, suite: str) -> None:
        real = path.resolve()
        file = relative_path(path, self._project.root)
        if real in self._findings_by_file:
            return
        self._findings_by_file[real] = []
        try:
            source = parsing.read_source(path)
            document = parsing.parse(source, file, self._ids)
        except UnreadableFeature as error:
            self._report(error.violation, file, real)
            return
        feature = document["feature"]
        registry = self._project.stories.tags
        violations = [*_structure_violations(feature, source), *_tag_violations(feature, registry)]
        for violation in sorted(violations):
            self._report(violation, file, real)
        for name, line in sorted(_ids_in(feature), key=lambda found: found[1]):
            if name in self._first_use:
                other, place = self._first_use[name]
                message = f"The id '{name}' is already used at {place}."
                hint = "Rename one of them. Each id must be unique across all the stories."
                self._report(RuleViolation(line, Code.STORY_ID, message, hint), file, real, other)
            else:
                self._first_use[name] = real, f"{file}:{line}"
        if not violations:
            self.stories[real] = parsing.compile_story(document, source, suite, self._ids)

    def _report(self, violation: RuleViolation, file: str, *paths: Path) -> None:
        finding = violation.finding_in(file)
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


def _structure_violations(feature: Node, source: str) -> Iterator[RuleViolation]:
    rules = parsing.children(feature, "rule")
    for kind, node in [("Feature", feature), *(("Rule", rule) for rule in rules)]:
        if not node["description"].strip():
            message = f"{parsing.title(kind, node)} has no description."
            yield RuleViolation(line_of(node), Code.STORY_DESCRIPTION, message)
    for scenario in parsing.children(feature, "scenario"):
        message = f"{parsing.title('Scenario', scenario)} is outside a Rule."
        yield RuleViolation(line_of(scenario), Code.STORY_STRUCTURE, message)
    if not rules and not parsing.children(feature, "scenario"):
        yield _empty("Feature", feature, "Rule")
    for rule in rules:
        if not parsing.children(rule, "scenario"):
            yield _empty("Rule", rule, "Scenario")
    for scenario in parsing.descendants(feature, "scenario"):
        if not scenario["steps"]:
            yield _empty("Scenario", scenario, "steps")
        if parsing.is_outline(feature, scenario):
            yield from _outline_violations(scenario)
    yield from mistyped_keywords(feature, source)


def _empty(kind: str, node: Node, missing: str) -> RuleViolation:
    message = f"{parsing.title(kind, node)} is empty: it has no {missing}."
    return RuleViolation(line_of(node), Code.STORY_STRUCTURE, message, "Finish it, or remove it.")


def _outline_violations(outline: Node) -> Iterator[RuleViolation]:
    def violation(node: Node, reason: str, hint: str = "") -> RuleViolation:
        message = f"{parsing.title('Outline', outline)} {reason}"
        return RuleViolation(line_of(node), Code.STORY_EXAMPLES, message, hint)

    texts = [outline["name"], *(text for step in outline["steps"] for text in _texts_of(step))]
    if not outline["examples"]:
        yield violation(outline, f"has no Examples, and so no {CASE_ID} column.")
    for examples in outline["examples"]:
        header = examples.get("tableHeader", examples)
        names = Counter(parsing.columns(examples))
        if CASE_ID not in names:
            yield violation(header, f"has Examples without a {CASE_ID} column.")
        elif not examples["tableBody"]:
            yield violation(header, "has Examples without rows.", "Add a row for each case.")
        for name, count in names.items():
            if count > 1:
                yield violation(header, f"repeats the column '{name}'.", "Rename or remove one.")
            elif name != CASE_ID and not any(f"<{name}>" in text for text in texts):
                hint = f"Use <{name}> in a step or in the title, or remove the column."
                yield violation(header, f"has a column '{name}' that no step uses.", hint)


def _texts_of(step: Node) -> list[str]:
    rows = step.get("dataTable", {}).get("rows", [])
    doc_string = [step.get("docString", {}).get(part, "") for part in ("content", "mediaType")]
    return [step["text"], *doc_string, *(cell for row in rows for cell in parsing.cells(row))]


def _tag_violations(feature: Node, registry: Registry) -> Iterator[RuleViolation]:
    for element, node in _elements(feature):
        kind = _ID_KIND.get(element, "")
        count = len(_distinct(node, kind))
        if kind and count != 1:
            title = parsing.title(element, node)
            message = f"{title} needs exactly one @{kind}: tag, and has {count}."
            hint = f"Write one id above it, such as @{kind}:some-name."
            yield RuleViolation(line_of(node), Code.STORY_ID, message, hint)
        seen = set()
        for tag in node["tags"]:
            if tag["name"] in seen:
                message = f"The tag {tag['name']} is repeated."
                yield RuleViolation(line_of(tag), Code.STORY_TAG, message, "Remove one of them.")
            elif violation := _check_tag(element, tag, registry):
                yield violation
            seen.add(tag["name"])
    for kind in filter(registry.__contains__, (*_EXACTLY_ONE, *_AT_LEAST_ONE)):
        count = len(_distinct(feature, kind))
        if count == 0 or (count > 1 and kind in _EXACTLY_ONE):
            wanted = "exactly one" if kind in _EXACTLY_ONE else "at least one"
            title = parsing.title("Feature", feature)
            message = f"{title} needs {wanted} @{kind}: tag, and has {count}."
            hint = f"The registered values are: {', '.join(registry[kind])}."
            yield RuleViolation(line_of(feature), Code.STORY_TAG, message, hint)
    for name, line in _ids_in(feature):
        if not re.fullmatch(ID_PATTERN, name):
            yield RuleViolation(line, Code.STORY_ID, f"The id '{name}' is not {ID_FORM}.")


def _ids_in(feature: Node) -> Iterator[tuple[str, int]]:
    """Yield each story, rule and case id, with its line."""
    for element, node in _elements(feature):
        if element == "Outline":
            yield from ((name, line_of(row)) for row, name in parsing.rows_with_ids(node))
        elif element in _ID_KIND:
            yield from _distinct(node, _ID_KIND[element]).items()


def _elements(feature: Node) -> Iterator[tuple[str, Node]]:
    yield "Feature", feature
    yield from (("Rule", rule) for rule in parsing.children(feature, "rule"))
    for scenario in parsing.descendants(feature, "scenario"):
        element = "Outline" if parsing.is_outline(feature, scenario) else "Scenario"
        yield element, scenario
        yield from (("Examples", examples) for examples in scenario["examples"])


def _distinct(node: Node, kind: str) -> dict[str, int]:
    return {parsing.value_of(tag): line_of(tag) for tag in parsing.tagged(node, kind)}


def _check_tag(element: str, tag: Node, registry: Registry) -> RuleViolation | None:
    name = tag["name"]
    line = line_of(tag)
    kind, colon, value = name[1:].partition(":")
    if colon and kind in _ELEMENT_OF_ID:
        if element == _ELEMENT_OF_ID[kind]:
            return None
        where = "an Outline" if element == "Outline" else f"this {element}"
        hint = "Move the tag."
        if kind == "case" and element in ("Outline", "Examples"):
            hint = f"Its rows have their ids in the {CASE_ID} column."
        message = f"{name} is on {where}, but belongs on a {_ELEMENT_OF_ID[kind]}."
        return RuleViolation(line, Code.STORY_ID, message, hint)
    if kind == "needs" and not value:
        message = f"{name} names no capability."
        return RuleViolation(line, Code.STORY_TAG, message, "Write it as @needs:CAPABILITY.")
    if kind == "needs" or value in registry.get(kind, ()) or (kind == "skip" and value in FORGES):
        return None
    if kind == "skip" and kind not in registry:
        message = f"{name} names no code host."
        return RuleViolation(line, Code.STORY_TAG, message, did_you_mean(value, FORGES))
    if not colon:
        hint = "Write the tag as @kind:value, using a kind and a value that are registered there."
    elif kind in registry:
        hint = did_you_mean(value, registry[kind])
    else:
        hint = f"The kind '{kind}' is unknown. {did_you_mean(kind, [*registry, *BUILT_IN_KINDS])}"
    message = f"The tag {name} is not registered in [tool.trivet.stories.tags]."
    return RuleViolation(line, Code.STORY_TAG, message, hint)
