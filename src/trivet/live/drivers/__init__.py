"""The drivers that start a live suite's deployment. Each is imported only when a suite uses it."""

from collections.abc import Callable, Iterator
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
