"""Removes the processes and leases that killed runs left behind, using their run records."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from trivet.config.project import Project
from trivet.errors import TrivetError
from trivet.live.deployed_app import DeployedApp
from trivet.live.leases.suite_pools import SuitePools, describe, unreleased
from trivet.live.plan import Plan, live_suite
from trivet.redaction.credentials import redacted_run
from trivet.redaction.masking import Secrets
from trivet.run.cleanup import clean_up
from trivet.run.record import Entry, Record

Line = tuple[str, bool]
"""A line of output, and whether the item that it describes has been cleaned up."""


def ended_runs(root: Path) -> list[Record]:
    """Return the records of this project's runs whose main process no longer exists."""
    return [record for record in Record.of_project(root) if not record.is_running]


def remove_leftovers(project: Project, record: Record) -> Iterator[Line]:
    processes = len(record.outstanding("process"))
    hide = Secrets(project.secret_values()).hide
    # End the processes first, since a worker that outlived its run could still take a lease.
    yield from ((hide(problem), False) for problem in clean_up(record))
    if processes:
        yield f"Supervised commands ended: {processes}.", True
    by_deployment: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in unreleased(record):
        where = tuple(entry[key] for key in ("suite", "surface", "url", "driver", "forge"))
        by_deployment[where].append(entry)
    for (name, *options), entries in by_deployment.items():
        try:
            yield from _reclaim(Plan.choose(live_suite(project, name), *options), record, entries)
        except TrivetError as error:
            yield str(error), False
            yield from ((f"{describe(entry)} may still exist.", False) for entry in entries)
    record.remove_if_settled()


def _reclaim(plan: Plan, record: Record, entries: list[Entry]) -> Iterator[Line]:
    with (
        redacted_run(plan.suite) as (run, hide),
        closing(SuitePools(DeployedApp(plan, run, plan.deploy(run)), record)) as pools,
    ):
        yield from ((hide(each.text), each.is_settled) for each in pools.reclaim(entries))


def forget_leases(record: Record) -> int:
    entries = unreleased(record)
    for entry in entries:
        record.mark_done(entry["id"])
    return len(entries)
