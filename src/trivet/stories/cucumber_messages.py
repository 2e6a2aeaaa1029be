"""Builds Cucumber Messages: the plan of a run, and the result of each attempt at a case."""

import platform
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import cucumber_messages as cm

from trivet.dependencies.extras import DISTRIBUTION
from trivet.redaction.masking import map_strings
from trivet.stories.runner import BoundCase, BoundStep, Match, StepMatcher
from trivet.stories.steps import Declaration

Envelope = dict[str, Any]
_RUN = "run"
_BEFORE = "set-up"
_AFTER = "tear-down"
_TEXTS = {"data", "text", "value", "content", "name", "description", "message", "code", "source"}


@dataclass(frozen=True)
class Result:
    status: str
    began: int
    ended: int
    message: str | None = None


@dataclass
class CaseAttempt:
    """One run of one test. A step that has no result was skipped."""

    test: str
    number: int
    worker: str | None
    before: Result
    steps: list[Result] = field(default_factory=list)
    after: Result | None = None
    is_retried: bool = False


def plan(bound_cases: Mapping[str, BoundCase]) -> tuple[list[Envelope], dict[str, Envelope]]:
    """Return the envelopes for stories and definitions, and each `testCase` by its test's id."""
    by_file: dict[str, dict[str, BoundCase]] = {}
    for bound_case in bound_cases.values():
        by_file.setdefault(bound_case.story.file, {})[bound_case.case.id] = bound_case
    preamble = [each for cases in by_file.values() for each in _story(list(cases.values()))]
    ids: dict[Declaration, str] = {}
    for matcher in dict.fromkeys(bound_case.matcher for bound_case in bound_cases.values()):
        preamble += _declarations(matcher, ids)
    for name, kind in ((_BEFORE, "BEFORE_TEST_CASE"), (_AFTER, "AFTER_TEST_CASE")):
        where = cm.SourceReference()
        hook = cm.Hook(id=name, name=name, source_reference=where, type=cm.HookType(kind))
        preamble.append(_wrap(hook=hook))
    for cases in by_file.values():
        for bound in cases.values():
            preamble += [_suggestion(bound, step) for step in bound.steps if not step.matches]
    return preamble, {test: _test_case(test, each, ids) for test, each in bound_cases.items()}


def _declarations(matcher: StepMatcher, ids: dict[Declaration, str]) -> Iterator[Envelope]:
    """Yield an envelope for each declaration that is not in `ids` yet, and add it to `ids`."""

    def register(declared: Declaration) -> dict[str, Any]:
        ids[declared] = f"declared-{len(ids)}"
        source = matcher.source(declared)
        where = cm.SourceReference(uri=source.file, location=cm.Location(line=source.line))
        return {"id": ids[declared], "source_reference": where}

    for kind in (each for each in matcher.custom_types if each not in ids):
        described = cm.ParameterType(
            **register(kind),
            name=kind.name,
            regular_expressions=[kind.pattern],
            prefer_for_regular_expression_match=False,
            use_for_snippets=False,
        )
        yield _wrap(parameter_type=described)
    language = cm.StepDefinitionPatternType.cucumber_expression
    for step in (each for each in matcher.expressions if each not in ids):
        pattern = cm.StepDefinitionPattern(source=step.expression, type=language)
        yield _wrap(step_definition=cm.StepDefinition(**register(step), pattern=pattern))


def _test_case(test: str, bound_case: BoundCase, ids: dict[Declaration, str]) -> Envelope:
    steps = [
        cm.TestStep(
            id=f"{test}#{index}",
            pickle_step_id=step.pickled["id"],
            step_definition_ids=[ids[match.definition] for match in step.matches],
            step_match_arguments_lists=[_arguments(match) for match in step.matches],
        )
        for index, step in enumerate(bound_case.steps)
    ]
    before, after = (cm.TestStep(id=f"{test}#{h}", hook_id=h) for h in (_BEFORE, _AFTER))
    case = cm.TestCase(test, bound_case.case.pickle["id"], [before, *steps, after], _RUN)
    return _wrap(test_case=case)


def _story(bound_cases: list[BoundCase]) -> list[Envelope]:
    story = bound_cases[0].story
    gherkin = cm.SourceMediaType.text_x_cucumber_gherkin_plain
    return [
        _wrap(source=cm.Source(data=story.source, media_type=gherkin, uri=story.file)),
        {"gherkinDocument": story.document},
        *({"pickle": bound_case.case.pickle} for bound_case in bound_cases),
    ]


def _suggestion(bound_case: BoundCase, step: BoundStep) -> Envelope:
    snippet = cm.Snippet(code=bound_case.matcher.snippet(step.pickled), language="python")
    about = step.pickled["id"]
    return _wrap(suggestion=cm.Suggestion(f"suggestion-{about}", about, [snippet]))


def _arguments(match: Match) -> Any:
    def group(found: Any) -> Any:
        start = None if found.value is None else found.start
        return cm.Group([group(each) for each in found.children or ()], start, found.value)

    found = [cm.StepMatchArgument(group(a.group), a.parameter_type.name) for a in match.arguments]
    return cm.StepMatchArgumentsList(found)


def stream(
    preamble: list[Envelope],
    cases: Mapping[str, Envelope],
    attempts: list[CaseAttempt],
    overall: Result,
) -> Iterator[Envelope]:
    meta = cm.Meta(
        protocol_version=version("cucumber-messages"),
        implementation=cm.Product("trivet", version(DISTRIBUTION)),
        runtime=cm.Product(platform.python_implementation(), platform.python_version()),
        os=cm.Product(platform.system()),
        cpu=cm.Product(platform.machine()),
    )
    yield _wrap(meta=meta)
    yield from preamble
    yield _wrap(test_run_started=cm.TestRunStarted(_time(overall.began), _RUN))
    yield from cases.values()
    for serial, attempt in enumerate(attempts):
        yield from _attempt(f"attempt-{serial}", attempt, cases[attempt.test]["testCase"])
    finished = cm.TestRunFinished(
        success=overall.status == "PASSED",
        timestamp=_time(overall.ended),
        message=overall.message,
        test_run_started_id=_RUN,
    )
    yield _wrap(test_run_finished=finished)


def _attempt(name: str, attempt: CaseAttempt, case: Envelope) -> Iterator[Envelope]:
    now = attempt.before.began
    started = cm.TestCaseStarted(attempt.number, name, attempt.test, _time(now), attempt.worker)
    yield _wrap(test_case_started=started)
    results = dict(enumerate([attempt.before, *attempt.steps]))
    if attempt.after:
        results[len(case["testSteps"]) - 1] = attempt.after
    for index, step in enumerate(case["testSteps"]):
        result = results.get(index) or Result("SKIPPED", now, now)
        status = cm.TestStepResultStatus(result.status)
        now = result.ended
        definitions = step.get("stepDefinitionIds")
        if definitions is not None and len(definitions) != 1 and attempt.before.status == "PASSED":
            status = cm.TestStepResultStatus("AMBIGUOUS" if definitions else "UNDEFINED")
        yield _wrap(test_step_started=cm.TestStepStarted(name, step["id"], _time(result.began)))
        seconds, nanos = divmod(max(now - result.began, 0), 10**9)
        duration = cm.Duration(seconds=seconds, nanos=nanos)
        outcome = cm.TestStepResult(duration, status, message=result.message)
        yield _wrap(test_step_finished=cm.TestStepFinished(name, step["id"], outcome, _time(now)))
    yield _wrap(test_case_finished=cm.TestCaseFinished(name, _time(now), attempt.is_retried))


def redacted(envelope: Envelope, hide: Callable[[str], str]) -> Any:
    """Hide secrets in free text only, because ids and the protocol's enums must not change."""
    return map_strings(envelope, hide, keys=_TEXTS)


def _time(nanoseconds: int) -> Any:
    seconds, nanos = divmod(nanoseconds, 10**9)
    return cm.Timestamp(seconds=seconds, nanos=nanos)


def _wrap(**message: Any) -> Envelope:
    return dict(cm.message_converter.to_dict(cm.Envelope(**message)))
