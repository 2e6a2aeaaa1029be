"""`trivet ready`: the readiness gate alone."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trivet.errors import ConfigError
from trivet.files import write_file
from trivet.text import printable


def ready(
    suite: Annotated[
        str | None, typer.Argument(help="A live suite. By default, the project's only one.")
    ] = None,
    keys: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the keys here, as JSON.")
    ] = None,
    surface: Annotated[
        str | None, typer.Option(metavar="NAME", envvar="TRIVET_SURFACE", help="The surface.")
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", envvar="PYTEST_BASE_URL", help="Attach to this, and start nothing."
        ),
    ] = None,
) -> None:
    """Wait until a live suite's deployment shows every fact. Exits 1 if some stay unmet.

    Example: trivet ready live --base-url https://staging.example.com --keys keys.json
    """
    from trivet.config.project import require_project
    from trivet.live.deployed_app import DeployedApp
    from trivet.live.plan import Plan, check_surface_is_known, live_suite
    from trivet.live.readiness.gate import GateTimeout
    from trivet.redaction.run_secrets import redacted_run

    table = live_suite(require_project(Path.cwd()), suite)
    check_surface_is_known(surface, [table])
    plan = Plan.choose(table, surface, base_url)
    if plan.suite.fixture:
        raise ConfigError(f"{table.heading} gets its address from a fixture. Give --base-url.")
    if keys:
        plan.discover()
    try:
        with redacted_run(table) as (run, hide):
            plan.check()
            app = DeployedApp(plan, run, plan.deploy(run))
            discovery = app.discover(partial(print, flush=True)) if table.discover else None
            if discovery and keys:
                document = discovery.document(table.name, plan.surface.name, hide)
                write_file(keys, json.dumps(document, indent=2) + "\n")
    except GateTimeout as error:
        typer.echo(printable(str(error)), err=True)
        raise typer.Exit(1) from None
    lacks = Counter(needs for _, needs in (discovery.left_out if discovery else ()))
    for capability, count in lacks.items():
        typer.echo(f"{plan.surface.lack(capability)}, so facts were left out: {count}")
    typer.echo(f"Suite '{table.name}' is ready on surface '{plan.surface.name}'.")
