"""`trivet init`: adding suites to an existing project."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from trivet.text import printable


class Ci(StrEnum):
    GITHUB = "github"


def init(
    serve: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="A built front end to serve: a fixed-data suite."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="A command that serves on {port}: a live suite."),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="URL",
            help="A running application: a live suite. With --start, the address that it serves.",
        ),
    ] = None,
    build: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="A command to run first, for --serve or --start."),
    ] = None,
    ready: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The path that answers once the application is up."),
    ] = None,
    mkdocs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The MkDocs config, where it is not found by itself."),
    ] = None,
    ci: Annotated[
        Ci | None,
        typer.Option(case_sensitive=False, help="Write a workflow with one job for each suite."),
    ] = None,
) -> None:
    """Add suites to this project: their tables, starter tests and declarations.

    A MkDocs site gets a docs suite. Nothing is overwritten, so it is safe to run again.

    Example: trivet init --serve dist --ci github
    """
    from trivet.scaffold.init import initialise
    from trivet.scaffold.init_options import InitOptions

    options = InitOptions(
        Path.cwd(), serve, build, start, url, ready, mkdocs, github=ci is Ci.GITHUB
    )
    for line in initialise(options):
        typer.echo(printable(line))
