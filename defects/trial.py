"""Holding the suites to account: first on an unbroken copy, then on one copy for each defect."""

import shutil
from pathlib import Path

from defects.defect import Defect
from defects.scratch import Outcome, Scratch
from defects.watcher import gives

_TESTS_FAILED = 1  # pytest's other statuses mean that the tests were not run


def take_baselines(unbroken: Scratch) -> Outcome:
    """The committed baselines may be another browser build's, and so never be compared."""
    shutil.rmtree(unbroken.root / "browser_det" / "screenshots", ignore_errors=True)
    return unbroken.pytest("browser_det/test_looks.py", "--update-screenshots")


def hold_trial(defect: Defect, unbroken: Scratch, folder: Path) -> Outcome:
    broken = Scratch(folder / defect.name, source=unbroken.root)
    broken.plant(defect)
    return broken.pytest(defect.suite, f"--first={defect.likeliest}", f"--until={defect.reason}")


def caught_by(defect: Defect, outcome: Outcome) -> str | None:
    """The test that failed for the expected reason."""
    if outcome.status != _TESTS_FAILED:
        return None
    failures = outcome.failures.items()
    return next((test for test, message in failures if gives(defect.reason, message)), None)


def explain_miss(defect: Defect, outcome: Outcome) -> str:
    if outcome.status == 0:
        return f"{defect.suite} passed"
    last_words = "\n".join(outcome.output.splitlines()[-40:])
    return f"{defect.suite} failed, but no failure matches {defect.reason!r}\n{last_words}"
