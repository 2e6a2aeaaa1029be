"""A whole run of trials, and what it prints."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from defects.defect import CannotRun, Defect
from defects.scratch import Outcome, Scratch
from defects.trial import caught_by, explain_miss, hold_trial, take_baselines

say = partial(print, flush=True)


def run(defects: Sequence[Defect], unbroken: Scratch, folder: Path, jobs: int) -> bool:
    """Whether every defect was caught."""
    for defect in defects:
        defect.applied_to(unbroken.root)  # a stale edit is reported now, not minutes later
    for suite in sorted({defect.suite for defect in defects}):
        _pass_unbroken(suite, unbroken, jobs)

    caught = 0
    pool = ThreadPoolExecutor(jobs)
    try:
        trials = {pool.submit(hold_trial, each, unbroken, folder): each for each in defects}
        for trial in as_completed(trials):
            caught += _report(trials[trial], trial.result())
    finally:
        pool.shutdown(cancel_futures=True)
    say(f"{caught} of {len(defects)} defects caught")
    return caught == len(defects)


def _pass_unbroken(suite: str, unbroken: Scratch, jobs: int) -> None:
    workers = []
    if suite == "browser_det":
        _require_pass(suite, take_baselines(unbroken))
        workers = ["-n", str(jobs), "--dist", "worksteal"]
    outcome = unbroken.pytest(suite, *workers)
    _require_pass(suite, outcome)
    say(f"unbroken  {suite}: {outcome.output.splitlines()[-1]}")


def _require_pass(suite: str, outcome: Outcome) -> None:
    if outcome.status != 0:
        raise CannotRun(f"{outcome.output}\n{suite} fails on the unbroken copy.")


def _report(defect: Defect, outcome: Outcome) -> bool:
    if test := caught_by(defect, outcome):
        say(f"caught    {defect.name}: {test}")
    else:
        say(f"MISSED    {defect.name}: {explain_miss(defect, outcome)}")
    return bool(test)
