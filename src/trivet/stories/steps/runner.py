"""A case with its steps bound to definitions, and the performing of it."""

import inspect
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any

from trivet.findings import Finding
from trivet.stories.catalog.find_files import STEP_FILES
from trivet.stories.catalog.model import Case, Step, Story
from trivet.stories.steps import arguments
from trivet.stories.steps.decorators import Definition
from trivet.stories.steps.matching import Match, StepMatcher
from trivet.stories.steps.signatures import DOC_STRING, TABLE, Signature, SignatureMismatch, fit
from trivet.stories.steps.world import World, new_world

_HINT = (
    "A step takes fixtures by name, a World by its type, then one parameter for each {value}, "
    f"in order, then `{TABLE}` or `{DOC_STRING}`."
)


class StepFailed(Exception):
    """The step could not be put to its definition, or the definition decided nothing."""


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

    def perform(
        self,
        fixtures: Mapping[str, object],
        today: date,
        tell: Callable[[int, str, int, int], None],
    ) -> None:
        """`tell` hears each step's index, its Cucumber status, and when it began and ended."""
        __tracebackhide__ = True
        kinds = (kind for each in self._signatures() for kind in each.worlds.values())
        world = new_world(kinds, today)
        for index, bound in enumerate(self.steps):
            with _told(index, tell):
                self._take(bound, fixtures, world)

    def _take(self, bound: BoundStep, fixtures: Mapping[str, object], world: World) -> None:
        __tracebackhide__ = True
        if bound.signature is None:
            raise StepFailed(self._ambiguity(bound) if bound.matches else self._absence())
        [match], signature = bound.matches, bound.signature
        try:
            given = _validated(bound.step, self.matcher.values(match), signature)
        except arguments.InvalidArgument as error:
            defined = self.matcher.describe(match.definition)
            raise StepFailed(f"{error}\nDefined at {defined}") from None
        given |= {name: fixtures[name] for name in signature.fixtures}
        given |= dict.fromkeys(signature.worlds, world)
        result = match.definition.function(**given)
        if result is False or inspect.isawaitable(result) or inspect.isgenerator(result):
            raise StepFailed(
                f"The step returned {result!r}, and a result is never looked at. Use `assert`.\n"
                f"Defined at {self.matcher.describe(match.definition)}"
            )

    def _ambiguity(self, bound: BoundStep) -> str:
        places = [f"  {self.matcher.describe(match.definition)}" for match in bound.matches]
        return "\n".join([f"This step is ambiguous: it has {len(places)} definitions.", *places])

    def _absence(self) -> str:
        snippets = [self.matcher.snippet(each.pickled) for each in self.steps if not each.matches]
        decorators = sorted({snippet[1:].partition("(")[0] for snippet in snippets})
        return (
            f"This step has no definition. Paste this into the suite's {STEP_FILES}:\n\n"
            f"from trivet import {', '.join(decorators)}\n\n\n"
        ) + "\n\n\n".join(dict.fromkeys(snippets))


@contextmanager
def _told(index: int, tell: Callable[[int, str, int, int], None]) -> Iterator[None]:
    __tracebackhide__ = True
    began, status = time.time_ns(), "FAILED"
    try:
        yield
        status = "PASSED"
    except NotImplementedError:
        status = "PENDING"
        raise
    finally:
        tell(index, status, began, time.time_ns())


def _validated(step: Step, values: list[object], signature: Signature) -> dict[str, object]:
    pairs = zip(signature.values.items(), values, strict=True)
    given = {name: arguments.from_text(name, value, hint) for (name, hint), value in pairs}
    if step.table is not None:
        given[TABLE] = arguments.from_table(step.table, signature.attachments[TABLE])
    if step.doc_string is not None:
        hint = signature.attachments[DOC_STRING]
        given[DOC_STRING] = arguments.from_doc_string(step.doc_string, step.media_type, hint)
    return given


class StepBinder:
    """Binds the steps of one story, and gathers the definitions that do not fit."""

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
                self._refuse(definition, str(reason))
        return self._signatures[definition]

    def _bind(self, story: Story, step: Step, pickled: dict[str, Any]) -> BoundStep:
        matches = self._matcher.matches(step.text)
        signatures = [self.signature(match.definition) for match in matches]
        signature = signatures[0] if len(matches) == 1 else None
        try:
            if signature:
                signature.check_against(step)
        except SignatureMismatch as reason:
            self._refuse(matches[0].definition, f"{reason} at {story.file}:{step.line}")
        return BoundStep(step, pickled, matches, signature)

    def _refuse(self, definition: Definition, reason: str) -> None:
        message = f"{definition.function.__name__}, for {definition.expression!r}, {reason}."
        if (finding := self._matcher.finding(definition, message, _HINT)) not in self.findings:
            self.findings.append(finding)
