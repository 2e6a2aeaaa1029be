"""The drivers that start a live suite's deployment. Each is imported only when a suite uses it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from trivet.errors import TrivetError
from trivet.run.run import Run
from trivet.support.files import write_file

if TYPE_CHECKING:
    from trivet.live.drivers.stack import Stack


def stack_class(driver: str | None) -> "type[Stack] | None":
    """Return the class behind the driver `compose` or `kind`, and None for any other."""
    if driver == "compose":
        from trivet.live.drivers.compose import ComposeStack

        return ComposeStack
    if driver == "kind":
        from trivet.live.drivers.kind import KindStack

        return KindStack
    return None


def load_stack(driver: str, folder: str) -> "Stack":
    stack = stack_class(driver)
    assert stack
    return stack.model_validate_json(Path(folder, "stack.json").read_bytes())


def container_output(run: Run, suite: str, since: float) -> Iterator[tuple[str, str]]:
    """Yield the name of each of a suite's containers, with what it printed since a moment."""
    for entry in run.journal("stacks").read():
        if Path(entry["folder"]).name != run.file(suite).name:
            continue
        try:
            for name, log in load_stack(entry["driver"], entry["folder"]).logs():
                yield f"{suite}'s container {name}", "\n".join(_lines_since(log, since))
        except (TrivetError, OSError) as error:
            yield f"{suite}'s containers", f"It could not be read: {error}"


def _lines_since(log: str, since: float) -> Iterator[str]:
    for line in log.splitlines():
        moment, _, text = line.partition(" ")
        with suppress(ValueError):  # a line without a time is not a container's
            if datetime.fromisoformat(moment).timestamp() >= since:
                yield text


def save_service_logs(run: Run, hide: Callable[[str], str]) -> Iterator[str]:
    """Save the log of each of the run's containers. Yield a notice for each, or for a failure."""
    for entry in run.journal("stacks").read():
        stack = load_stack(entry["driver"], entry["folder"])
        folder = stack.root / "reports" / "logs" / stack.name
        try:
            for name, text in stack.logs():
                write_file(folder / f"{name}.log", hide(text))
                yield f"Service logs saved in {folder}"
        except TrivetError as error:
            yield hide(f"Service logs could not be saved ({error})")
