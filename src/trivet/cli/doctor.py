"""`trivet doctor`: prints what is wrong with the machine or the project."""

from pathlib import Path

import typer

from trivet.support.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "error": "red"}


def doctor() -> None:
    """Check the browser, npm, the extras and the configuration, and say how to fix each error.

    Example: trivet doctor
    """
    from rich.console import Console
    from rich.text import Text

    from trivet.scaffold.doctor import diagnose

    console = Console(soft_wrap=True)
    errors = 0
    for diagnosis in diagnose(Path.cwd()):
        errors += diagnosis.state == "error"
        state = (f"{diagnosis.state:<6}", _COLOURS[diagnosis.state])
        console.print(Text.assemble(state, printable(f"{diagnosis.subject}: {diagnosis.message}")))
        if diagnosis.fix:
            console.print(Text(printable(f"      fix: {diagnosis.fix}")))
    console.print(Text(f"\nErrors: {errors}." if errors else "\nNo errors."))
    if errors:
        raise typer.Exit(1)
