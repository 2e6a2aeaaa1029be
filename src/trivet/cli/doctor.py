"""`trivet doctor`."""

from pathlib import Path

import typer

from trivet.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


def doctor() -> None:
    """Check the browser, npm, the extras and the configuration, and say how to mend each fault.

    Example: trivet doctor
    """
    from rich.console import Console
    from rich.text import Text

    from trivet.scaffold.doctor import examine

    console = Console(soft_wrap=True)
    faults = 0
    for checkup in examine(Path.cwd()):
        faults += checkup.state == "fault"
        state = (f"{checkup.state:<6}", _COLOURS[checkup.state])
        console.print(Text.assemble(state, printable(f"{checkup.subject}: {checkup.message}")))
        if checkup.fix:
            console.print(Text(printable(f"      fix: {checkup.fix}")))
    console.print(Text(f"\nFaults: {faults}." if faults else "\nNo faults."))
    if faults:
        raise typer.Exit(1)
