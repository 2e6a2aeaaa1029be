"""`trivet show` serves an HTML report, so that its traces open in Playwright's viewer."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from trivet.support.text import printable


def show(
    report: Annotated[
        Path | None,
        typer.Argument(
            help="A report, a folder that holds one, or a trace. By default, the newest report "
            "in this folder or one directly in it."
        ),
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="By default, any port that is free.")
    ] = 0,
    opens: Annotated[bool, Option("--open/--no-open", help="Open it in your browser.")] = True,
) -> None:
    """Serve an HTML report on this machine only, so that each trace opens in one click.

    Example: trivet show reports/tests.html
    """
    import webbrowser

    from trivet.report.html.server import find_report, serve_report

    file = find_report(report or Path())
    with serve_report(file, port) as url, suppress(KeyboardInterrupt):
        typer.echo(f"Showing {printable(str(file))} at {url}\nPress Ctrl-C to stop.")
        if opens:
            webbrowser.open(url)
        while True:
            time.sleep(3600)  # on Windows, Ctrl-C interrupts a sleep but not a wait for an event
