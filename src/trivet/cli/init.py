"""`trivet init`: adding suites to an existing project."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from trivet.support.text import printable


class Ci(StrEnum):
    GITHUB = "github"


def init(
    serve: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Add a fixed suite that serves this built front end."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Add a live suite whose command serves on {port}."),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="URL",
            help="Add a live suite for a running application. With --start, where it will serve.",
        ),
    ] = None,
    build: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="A command to run first, for --serve or --start."),
    ] = None,
    ready: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The path that responds once the application is ready."),
    ] = None,
    mkdocs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The MkDocs config, if it is not found automatically."),
    ] = None,
    ci: Annotated[
        Ci | None,
        typer.Option(case_sensitive=False, help="Write a workflow with one job for each suite."),
    ] = None,
    existing: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Make a suite of tests that start their own servers."),
    ] = None,
    replay_path: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GLOB",
            help="With --serve: record the requests for these paths, such as '/api/*', from "
            "--replay-start or else from the live suite. It can be repeated.",
        ),
    ] = None,
    replay_start: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="The command that starts the back end on {port}."),
    ] = None,
) -> None:
    """Add suites to this project: their settings, starter tests and declarations.

    A MkDocs site gets a docs suite. Nothing is overwritten, so it is safe to run again.

    Example: trivet init --serve dist --ci github
    """
    from trivet.scaffold.init import InitOptions, initialise

    github = ci is Ci.GITHUB
    flags = serve, build, start, url, ready, mkdocs, github, existing
    options = InitOptions(Path.cwd(), *flags, replay_path, replay_start)
    for line in initialise(options):
        typer.echo(printable(line))
