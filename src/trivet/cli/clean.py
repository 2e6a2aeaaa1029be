"""`trivet clean` removes the processes and leases that killed runs left behind."""

from pathlib import Path
from typing import Annotated

import typer

from trivet.errors import ConfigError
from trivet.support.text import printable


def clean(
    forget: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Forget the leases of a run whose deployment is gone."),
    ] = None,
) -> None:
    """Remove the processes and leased slots that this project's killed runs left.

    Example: trivet clean
    """
    from trivet.config.project import require_project
    from trivet.live.clean_killed_runs import ended_runs, forget_leases, remove_leftovers

    project = require_project(Path.cwd())
    records = {record.header["run_id"]: record for record in ended_runs(project.root)}
    if forget:
        if forget not in records:
            raise ConfigError(f"No ended run of this project has the id '{forget}'.")
        typer.echo(f"Leases forgotten: {forget_leases(records[forget])}.")
        records = {forget: records[forget]}
    if not records:
        typer.echo("Nothing to clean.")
    failed = []
    for run_id, record in records.items():
        typer.echo(f"Run {run_id}:")
        for text, is_settled in remove_leftovers(project, record):
            typer.echo(f"  {printable(text)}")
            if not is_settled:
                failed.append(run_id)
    if failed:
        typer.echo(f"If its deployment is gone for good: trivet clean --forget {failed[0]}")
        raise typer.Exit(1)
