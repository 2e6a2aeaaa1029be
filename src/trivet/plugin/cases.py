"""A story's case as a pytest test: how it runs, and how its failure reads."""

import inspect
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pytest
from _pytest._code.code import (
    ExceptionChainRepr,
    ExceptionRepr,
    ReprEntryNative,
    ReprFileLocation,
    TerminalRepr,
)

from trivet.config.fixed import FixedSuite
from trivet.plugin.state import run_of, suite_of
from trivet.text import printable

if TYPE_CHECKING:
    from trivet.stories.model import Step
    from trivet.stories.script import Script

STEP_JOURNAL = "story-steps"


class CaseTest(pytest.Function):
    script: "Script"
    _attempt = -1
    _failed_step: "Step | None" = None

    def setup(self) -> None:
        self._attempt += 1
        self._failed_step = None
        super().setup()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.script.case.line - 1, self.name

    def place(self) -> str:
        """The step that failed, or else the case, with its line."""
        step, case = self._failed_step, self.script.case
        return printable(f"{self.script.story.file}:{(step or case).line}: {step or case.name}")

    def perform(self) -> None:
        __tracebackhide__ = True
        self.script.perform(self.funcargs, self._today(), self._note_step)

    def _today(self) -> date:
        suite = suite_of(self)
        if isinstance(suite, FixedSuite) and suite.clock_start:
            return suite.clock_start.astimezone(ZoneInfo(suite.timezone)).date()
        return date.today()

    def _note_step(self, index: int, status: str, began: int, ended: int) -> None:
        if status != "PASSED":
            self._failed_step = self.script.case.steps[index]
        if self.config.getoption("messages"):
            entry = {"test": self.nodeid, "attempt": self._attempt}
            result = {"status": status, "began": began, "ended": ended}
            run_of(self.config).journal(STEP_JOURNAL).append(entry | {"result": result})

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> str | TerminalRepr:  # type: ignore[override]
        from trivet.stories.script import StepFailed

        error, place = excinfo.value, self.place()
        shown = super().repr_failure(excinfo)
        if not isinstance(shown, ExceptionRepr):  # a fixture that does not exist
            return f"{place}\n{shown}"
        heading, is_plain = f"{place}\n", isinstance(error, StepFailed)
        if isinstance(error, NotImplementedError):
            heading += "This step is unfinished.\n"
        first = shown.chain[0][0] if isinstance(shown, ExceptionChainRepr) else shown.reprtraceback
        rest = [ReprEntryNative([printable(f"{error}\n")])] if is_plain else first.reprentries
        first.reprentries = [ReprEntryNative([heading]), *rest]
        message = excinfo.exconly(tryshort=True) if not shown.reprcrash else shown.reprcrash.message
        line = (self._failed_step or self.script.case).line
        shown.reprcrash = ReprFileLocation(
            str(self.path), line, str(error) if is_plain else message
        )
        return shown


def function_for(script: "Script", more_fixtures: list[str]) -> Callable[..., None]:
    """pytest reads a test's fixtures, and so its browsers, from a function's signature."""

    def case(request: pytest.FixtureRequest, **_: Any) -> None:
        __tracebackhide__ = True
        request.node.perform()

    names = dict.fromkeys(["request", *script.fixtures, *more_fixtures])
    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    case.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    case.__doc__ = script.case.name
    return pytest.mark.needs(*script.case.needs)(case) if script.case.needs else case
