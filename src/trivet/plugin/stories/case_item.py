"""The pytest item that runs one case of a story, and reports which step failed."""

import inspect
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pytest

from trivet.config.fixed import FixedSuite
from trivet.plugin import compat
from trivet.plugin.state import State
from trivet.support.text import printable

if TYPE_CHECKING:
    from trivet.stories.model import Step
    from trivet.stories.runner import BoundCase

STEP_JOURNAL = "story-steps"
NO_SKIPS = (
    "A story can be skipped only by @needs:CAPABILITY, on a surface without that capability, "
    "or by @skip:FORGE, on that code host."
)


class CaseTest(pytest.Function):
    state: State
    bound_case: "BoundCase"
    step_statuses: Sequence[str] = ()
    """The Cucumber status of each step that has run."""
    _attempt = -1
    _failed_step: "Step | None" = None

    def setup(self) -> None:
        self._attempt += 1
        self._failed_step, self.step_statuses = None, []
        super().setup()

    def reportinfo(self) -> tuple[Path, int, str]:
        # Given the id alone, pytest would print its dots as '::'.
        case = self.bound_case.case
        return self.path, case.line - 1, printable(f"{self.name}: {case.name}")

    def failure_location(self) -> str:
        """Return the file, line and text of the step that failed, or else of the case."""
        step, case = self._failed_step, self.bound_case.case
        return printable(f"{self.bound_case.story.file}:{(step or case).line}: {step or case.name}")

    def run_steps(self) -> None:
        __tracebackhide__ = True
        self.bound_case.run(compat.fixture_values(self), self._today(), self._record_step)

    def _today(self) -> date:
        suite = self.state.suite_of(self)
        if isinstance(suite, FixedSuite) and suite.clock_start:
            return suite.clock_start.astimezone(ZoneInfo(suite.timezone)).date()
        return date.today()

    def _record_step(self, index: int, status: str, began: int, ended: int) -> None:
        self.step_statuses = [*self.step_statuses, status]
        if status != "PASSED":
            self._failed_step = self.bound_case.case.steps[index]
        if self.config.getoption("trivet_messages"):
            # Not on the test's report, which is never made if a later step crashes the worker.
            result = {"status": status, "began": began, "ended": ended}
            entry = {"test": self.nodeid, "attempt": self._attempt, "result": result}
            self.state.run.journal(STEP_JOURNAL).append(entry)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        from trivet.stories.runner import StepFailed

        error, heading = excinfo.value, f"{self.failure_location()}\n"
        if isinstance(error, NotImplementedError):
            heading += "This step is unfinished.\n"
        is_from_user = not isinstance(error, StepFailed)
        message = excinfo.exconly(tryshort=True) if is_from_user else printable(str(error))
        failure = super().repr_failure(excinfo)
        line = (self._failed_step or self.bound_case.case).line
        return compat.reword_failure(
            failure, heading, self.path, line, message, keep_traceback=is_from_user
        )


def function_for(bound_case: "BoundCase", more_fixtures: list[str]) -> Callable[..., None]:
    """Build a test function, since pytest reads a test's fixtures and browsers from a signature."""

    def case(request: pytest.FixtureRequest, **_: Any) -> None:
        __tracebackhide__ = True
        request.node.run_steps()

    names = dict.fromkeys(["request", *bound_case.fixtures, *more_fixtures])
    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    case.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    case.__doc__ = bound_case.case.name
    if bound_case.case.excluded_forges:
        pytest.mark.skip_forge(*bound_case.case.excluded_forges)(case)
    if bound_case.case.needs:
        pytest.mark.needs(*bound_case.case.needs)(case)
    return case
