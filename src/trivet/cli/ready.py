"""`trivet ready` runs the readiness gate without running any tests."""

import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from trivet.errors import ConfigError, TrivetError
from trivet.support.files import FileKind, check_output, write_file
from trivet.support.text import printable

_KEYS = FileKind(
    "a file of keys from Trivet", rb'\{\s*"version":\s*\d+,\s*"suite":\s*"[^"]*",\s*"surface":'
)


def ready(
    suite: Annotated[
        str | None, typer.Argument(help="A live suite. By default, the project's only one.")
    ] = None,
    keys: Annotated[
        Path | None, Option(metavar="FILE", help="Write the keys here, as JSON.")
    ] = None,
    surface: Annotated[
        str | None, Option(metavar="NAME", envvar="TRIVET_SURFACE", help="The surface to check.")
    ] = None,
    base_url: Annotated[
        str | None,
        Option(metavar="URL", envvar="PYTEST_BASE_URL", help="Check this URL, and start nothing."),
    ] = None,
) -> None:
    """Wait until every fact holds on a live suite's deployment. Exits 1 if some never do.

    Example: trivet ready live --base-url https://staging.example.com --keys keys.json
    """
    from trivet.config.project import require_project
    from trivet.live.deployed_app import DeployedApp
    from trivet.live.drivers import save_service_logs
    from trivet.live.gate import GateTimeout
    from trivet.live.plan import Plan, check_surface_is_known, live_suite
    from trivet.redaction.credentials import redacted_run

    settings = live_suite(require_project(Path.cwd()), suite)
    check_surface_is_known(surface, [settings])
    plan = Plan.choose(settings, surface, base_url)
    if plan.suite.own_servers:
        raise ConfigError(f"{settings.heading} has own_servers = true, so nothing is awaited.")
    if plan.suite.fixture:
        raise ConfigError(f"{settings.heading} gets its URL from a fixture. Give --base-url.")
    if keys:
        check_output(keys, _KEYS)
        plan.discover()
    discovery = None
    try:
        with redacted_run(settings) as (run, hide):
            plan.check()
            try:
                app = DeployedApp(plan, run, plan.deploy(run))
                if settings.discover:
                    discovery = app.discover(partial(print, flush=True))
            except TrivetError:
                for notice, count in Counter(save_service_logs(run, hide)).items():
                    typer.echo(f"{notice}: {count}", err=True)
                raise
            if discovery and keys:
                document = discovery.document(settings.name, plan.surface.name, hide)
                write_file(keys, json.dumps(document, indent=2) + "\n", _KEYS)
    except GateTimeout as error:
        typer.echo(printable(str(error)), err=True)
        raise typer.Exit(1) from None
    if discovery:
        for capability, count in Counter(needs for _, needs in discovery.left_out).items():
            typer.echo(f"{plan.surface.lack(capability)}, so facts were skipped: {count}")
    typer.echo(f"Suite '{settings.name}' is ready on surface '{plan.surface.name}'.")
