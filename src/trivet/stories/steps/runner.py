"""Binds a case's steps to their definitions, and runs them."""

import inspect
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from trivet.findings import Finding
from trivet.stories.catalog.find_files import STEP_FILES
from trivet.stories.catalog.model import Case, Step, Story
from trivet.stories.steps import arguments
from trivet.stories.steps.arguments import DOC_STRING, TABLE, Signature, SignatureMismatch, fit
from trivet.stories.steps.decorators import Definition
from trivet.stories.steps.matching import Match, StepMatcher
from trivet.stories.steps.world import World, new_world

StepListener = Callable[[int, str, int, int], None]
"""Receives a step's index, its Cucumber status, and the times at which it began and ended."""
_HINT = (
    "A step takes fixtures by name, a World by its type, then one parameter for each {value}, "
    f"in order, then `{TABLE}` or `{DOC_STRING}`."
)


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
            began, status = time.time_ns(), "FAILED"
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
        if bound.signature is None:
            raise StepFailed(self._ambiguous(bound) if bound.matches else self._undefined())
        [match], signature = bound.matches, bound.signature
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

    def __init__(self, matcher: StepMatcher, is_fixture: Callable[[str], bool]) -> None:
        self.findings: list[Finding] = list(matcher.findings)
        self._matcher, self._is_fixture = matcher, is_fixture
        self._signatures: dict[Definition, Signature | None] = {}

    def bound_case(self, story: Story, case: Case) -> BoundCase:
        pairs = zip(case.steps, case.pickle["steps"], strict=True)
        return BoundCase(story, case, [self._bind(story, *pair) for pair in pairs], self._matcher)

    def signature(self, definition: Definition) -> Signature | None:
        if definition not in self._signatures:
            self._signatures[definition] = None
            kinds = [kind.name for kind in self._matcher.expressions[definition].parameter_types]
            try:
                self._signatures[definition] = fit(definition.function, kinds, self._is_fixture)
            except SignatureMismatch as reason:
                self._report(definition, str(reason))
        return self._signatures[definition]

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
        if (finding := self._matcher.finding(definition, message, _HINT)) not in self.findings:
            self.findings.append(finding)
