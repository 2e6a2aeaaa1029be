"""Matches a case's steps to their definitions, runs them, and describes a case that failed."""

import inspect
import json
import keyword
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from cucumber_expressions.errors import CucumberExpressionError
from cucumber_expressions.expression import CucumberExpression
from cucumber_expressions.expression_generator import CucumberExpressionGenerator
from cucumber_expressions.parameter_type import ParameterType
from cucumber_expressions.parameter_type_registry import ParameterTypeRegistry

from trivet.findings import Code, Finding, Source
from trivet.report.model import Scenario, StoryStep
from trivet.stories import arguments, parsing
from trivet.stories.arguments import DOC_STRING, TABLE, Signature, SignatureMismatch, fit
from trivet.stories.find_files import STEP_FILES
from trivet.stories.model import Case, Step, Story
from trivet.stories.steps import CustomType, Declaration, Definition, World, new_world
from trivet.support.files import relative_path

_DECORATORS = {"Action": "when", "Outcome": "then"}
_SNIPPET_NAMES = {"string": "text", "int": "number", "float": "amount"}
_SNIPPET_TYPES = {"string": "str", "int": "int", "float": "float"}
_HINT = (
    "A step takes fixtures by name, a World by its type, then one parameter for each {value}, "
    f"in order, then `{TABLE}` or `{DOC_STRING}`."
)


StepListener = Callable[[int, str, int, int], None]
"""Receives a step's index, its Cucumber status, and the times at which it began and ended."""


@dataclass(frozen=True)
class Match:
    definition: Definition
    arguments: list[Any]
    """Cucumber's Argument objects, each with the group that it matched in the step's text."""


class StepMatcher:
    def __init__(self, declarations: Iterable[Declaration], root: Path) -> None:
        self.root = root
        self.findings: list[Finding] = []
        self.custom_types: list[CustomType] = []
        self.expressions: dict[Definition, Any] = {}
        self._registry = ParameterTypeRegistry()
        self._patterns: dict[Definition, re.Pattern[str]] = {}
        self._matches: dict[str, list[Match]] = {}
        for each in sorted(declarations, key=lambda each: isinstance(each, Definition)):
            try:
                self._add(each)
            except (CucumberExpressionError, re.error) as error:
                advice = "Call trivet.parameter_type(name, pattern)"
                reason = str(error).replace("Please register a ParameterType", advice)
                self.findings.append(self.finding(each, reason.strip()))

    def _add(self, declared: Declaration) -> None:
        if isinstance(declared, Definition):
            self.expressions[declared] = CucumberExpression(declared.expression, self._registry)
            self._patterns[declared] = re.compile(self.expressions[declared].regexp)
        else:
            self._registry.define_parameter_type(
                ParameterType(declared.name, declared.pattern, str, use_for_snippets=False)
            )
            self.custom_types.append(declared)

    def source(self, declared: Declaration) -> Source:
        return Source(file=relative_path(declared.file, self.root), line=declared.line)

    def describe(self, definition: Definition) -> str:
        source = self.source(definition)
        name = definition.function.__name__
        return f"{source.file}:{source.line}: {name}: {definition.expression}"

    def finding(self, declared: Declaration, message: str, hint: str = "") -> Finding:
        source = self.source(declared)
        return Finding(code=Code.STEP_DEFINITION, source=source, message=message, hint=hint)

    def matches(self, text: str) -> list[Match]:
        """Return the definitions that match. As in Cucumber, the step's keyword is ignored."""
        if text not in self._matches:
            # Cucumber's own `match` is several calls deep, so ask it only where it will succeed.
            found = [each for each, pattern in self._patterns.items() if pattern.match(text)]
            self._matches[text] = [
                Match(each, self.expressions[each].match(text)) for each in found
            ]
        return self._matches[text]

    def values(self, match: Match) -> list[object]:
        custom = {each.name for each in self.custom_types}
        return [
            each.group.value if each.parameter_type.name in custom else each.value
            for each in match.arguments
        ]

    def snippet(self, step: dict[str, Any]) -> str:
        """Return the code of a definition that the user can paste, for one of a pickle's steps."""
        expression, kinds = self._expression_for(step["text"])
        parameters = []
        for place, kind in enumerate(kinds, 1):
            suffix = f"_{place}" if kinds.count(kind) > 1 else ""
            parameters.append(f"{_SNIPPET_NAMES[kind]}{suffix}: {_SNIPPET_TYPES[kind]}")
        if "dataTable" in step.get("argument", {}):
            parameters.append("table: list[dict[str, str]]")
        if "docString" in step.get("argument", {}):
            parameters.append("doc_string: str")
        name = "_".join(re.findall(r"[^\W\d_]+", re.sub(r"\{\w+\}", "", expression).lower())[:8])
        if not name.isidentifier() or keyword.iskeyword(name):
            name = "step"
        decorator = _DECORATORS.get(step["type"], "given")
        return (
            f"@{decorator}({json.dumps(expression, ensure_ascii=False)})\n"
            f"def {name}({', '.join(parameters)}):\n"
            "    raise NotImplementedError"
        )

    def _expression_for(self, text: str) -> tuple[str, list[str]]:
        if "\\" in text:  # Cucumber's generator does not escape backslashes
            return re.sub(r"[\\({/]", r"\\\g<0>", text), []
        generated = CucumberExpressionGenerator(self._registry).generate_expressions(text)[0]
        return generated.source, [kind.name for kind in generated.parameter_types]


class StepFailed(Exception):
    """The step is undefined or ambiguous, has a bad argument, or returned instead of asserting."""


@dataclass(frozen=True)
class BoundStep:
    step: Step
    pickled: dict[str, Any]
    matches: list[Match]
    signature: Signature | None
    """None unless exactly one definition matches."""


@dataclass(frozen=True)
class BoundCase:
    story: Story
    case: Case
    steps: list[BoundStep]
    matcher: StepMatcher

    @property
    def fixtures(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._signatures() for name in each.fixtures))

    def _signatures(self) -> list[Signature]:
        return [each.signature for each in self.steps if each.signature]

    def run(self, fixtures: Mapping[str, object], today: date, on_step: StepListener) -> None:
        __tracebackhide__ = True
        kinds = (kind for each in self._signatures() for kind in each.worlds.values())
        world = new_world(kinds, today)
        for index, bound in enumerate(self.steps):
            began = time.time_ns()
            status = "FAILED"
            try:
                self._run_step(bound, fixtures, world)
                status = "PASSED"
            except NotImplementedError:
                status = "PENDING"
                raise
            finally:
                on_step(index, status, began, time.time_ns())

    def _run_step(self, bound: BoundStep, fixtures: Mapping[str, object], world: World) -> None:
        __tracebackhide__ = True
        if not bound.matches:
            raise StepFailed(self._undefined())
        signature = bound.signature
        if signature is None:
            raise StepFailed(self._ambiguous(bound))
        [match] = bound.matches
        where = f"Defined at {self.matcher.describe(match.definition)}"
        try:
            kwargs = _validated(bound.step, self.matcher.values(match), signature)
        except arguments.InvalidArgument as error:
            raise StepFailed(f"{error}\n{where}") from None
        kwargs |= {name: fixtures[name] for name in signature.fixtures}
        kwargs |= dict.fromkeys(signature.worlds, world)
        result = match.definition.function(**kwargs)
        if result is False or inspect.isawaitable(result) or inspect.isgenerator(result):
            reason = f"The step returned {result!r}, but return values are ignored. Use `assert`."
            raise StepFailed(f"{reason}\n{where}")

    def _ambiguous(self, bound: BoundStep) -> str:
        places = [f"  {self.matcher.describe(match.definition)}" for match in bound.matches]
        return "\n".join([f"This step is ambiguous: it has {len(places)} definitions.", *places])

    def _undefined(self) -> str:
        snippets = [self.matcher.snippet(each.pickled) for each in self.steps if not each.matches]
        decorators = sorted({snippet[1:].partition("(")[0] for snippet in snippets})
        return (
            f"This step has no definition. Paste this into the suite's {STEP_FILES}:\n\n"
            f"from trivet import {', '.join(decorators)}\n\n\n"
        ) + "\n\n\n".join(dict.fromkeys(snippets))


def _validated(step: Step, values: list[object], signature: Signature) -> dict[str, object]:
    pairs = zip(signature.values.items(), values, strict=True)
    kwargs = {name: arguments.from_text(name, value, hint) for (name, hint), value in pairs}
    if step.table is not None:
        kwargs[TABLE] = arguments.from_table(step.table, signature.attachments[TABLE])
    if step.doc_string is not None:
        hint = signature.attachments[DOC_STRING]
        kwargs[DOC_STRING] = arguments.from_doc_string(step.doc_string, step.media_type, hint)
    return kwargs


class StepBinder:
    """Binds the steps of one story, and reports each definition with a wrong signature."""

    def __init__(
        self,
        matcher: StepMatcher,
        is_fixture: Callable[[str], bool],
        known: dict[Definition, Signature],
    ) -> None:
        """`known` has the signatures that fitted in the story's folder, and gains this story's."""
        self.findings: list[Finding] = list(matcher.findings)
        self._matcher = matcher
        self._is_fixture = is_fixture
        self._signatures = known

    def bound_case(self, story: Story, case: Case) -> BoundCase:
        pairs = zip(case.steps, case.pickle["steps"], strict=True)
        return BoundCase(story, case, [self._bind(story, *pair) for pair in pairs], self._matcher)

    def signature(self, definition: Definition) -> Signature | None:
        if definition not in self._signatures:
            kinds = [kind.name for kind in self._matcher.expressions[definition].parameter_types]
            try:
                self._signatures[definition] = fit(definition.function, kinds, self._is_fixture)
            except SignatureMismatch as reason:
                self._report(definition, str(reason))
        return self._signatures.get(definition)

    def _bind(self, story: Story, step: Step, pickled: dict[str, Any]) -> BoundStep:
        matches = self._matcher.matches(step.text)
        signatures = [self.signature(match.definition) for match in matches]
        signature = signatures[0] if len(matches) == 1 else None
        try:
            if signature:
                signature.check_against(step)
        except SignatureMismatch as reason:
            self._report(matches[0].definition, f"{reason} at {story.file}:{step.line}")
        return BoundStep(step, pickled, matches, signature)

    def _report(self, definition: Definition, reason: str) -> None:
        message = f"{definition.function.__name__}, for {definition.expression!r}, {reason}."
        finding = self._matcher.finding(definition, message, _HINT)
        if finding not in self.findings:
            self.findings.append(finding)


def scenario_of(story: Story, case: Case, statuses: Sequence[str]) -> Scenario:
    """`statuses` has the Cucumber status of each step that ran."""
    steps = [StoryStep(text=str(step), status="not run") for step in case.steps]
    for step, status in zip(steps, statuses, strict=False):
        step.status = "passed" if status == "PASSED" else "failed"
    return Scenario(name=case.name, example=_example_of(story, case), steps=steps)


def _example_of(story: Story, case: Case) -> dict[str, str]:
    for scenario in parsing.descendants(story.document["feature"], "scenario"):
        for examples in scenario["examples"]:
            for row in examples["tableBody"]:
                if row["id"] in case.pickle["astNodeIds"]:
                    columns, cells = parsing.columns(examples), parsing.cells(row)
                    return dict(zip(columns, cells, strict=True))
    return {}
