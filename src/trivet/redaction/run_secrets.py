"""Shares a run's secrets among its workers, and hides them in a command's output."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from trivet.config.base import SuiteBase
from trivet.errors import TrivetError
from trivet.redaction.credentials import hide_headers, in_headers
from trivet.redaction.masking import SHORTEST, Secrets
from trivet.run.run import Run

_JOURNAL = "secrets"


def add_secrets(run: Run, *values: str) -> None:
    """Make values secret for every worker of the run."""
    if new := {value for value in values if len(value) >= SHORTEST} - declared(run):
        run.journal(_JOURNAL).append({"values": sorted(new)})


def declared(run: Run) -> set[str]:
    return {value for entry in run.journal(_JOURNAL).read() for value in entry["values"]}


def secrets_of(run: Run) -> Secrets:
    return Secrets(declared(run))


def client_hooks(run: Run) -> dict[str, list[Callable[[Any], None]]]:
    """Return httpx event hooks that declare the credentials which a client sends and receives."""
    seen: set[str] = set()

    def declare_from(message: Any) -> None:
        if new := set(in_headers(message.headers.multi_items())) - seen:
            seen.update(new)
            add_secrets(run, *new)

    return {"request": [declare_from], "response": [declare_from]}


@contextmanager
def redacted_run(suite: SuiteBase) -> Iterator[tuple[Run, Callable[[str], str]]]:
    """Yield a run and a function that hides its secrets. Output and errors go through it too."""
    known = Secrets(suite.secret_values())

    def hide(text: str) -> str:
        known.add(declared(run))
        return known.hide(hide_headers(text))

    def filtered(write: Callable[[str], int]) -> Callable[[str], int]:
        return lambda text: write(hide(text))

    try:
        with Run.begin(suite.root) as run, ExitStack() as stack:
            # Read the secrets before the work folder is deleted, for a `stop` command's error.
            stack.callback(hide, "")
            for stream in (sys.stdout, sys.stderr):
                stack.callback(setattr, stream, "write", stream.write)
                stream.write = filtered(stream.write)  # type: ignore[method-assign]
            yield run, hide
    except TrivetError as error:
        error.args = (known.hide(hide_headers(str(error))),)
        raise
