"""`trivet serve` holds a suite's servers, so that pytest need not start them for each run."""

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from trivet.errors import ConfigError, SetupError
from trivet.support.text import did_you_mean, printable

_SECONDS_BETWEEN_CHECKS = 0.25


def serve(
    suite: Annotated[
        str | None, typer.Argument(help="A suite's name. By default, the project's only suite.")
    ] = None,
    surface: Annotated[
        str | None,
        typer.Option(metavar="NAME", envvar="TRIVET_SURFACE", help="A live suite's surface."),
    ] = None,
) -> None:
    """Build and start a suite's servers, and hold them for `pytest --trivet-reuse` until Ctrl-C.

    Example: trivet serve live
    """
    from trivet.config.project import require_project
    from trivet.held_servers import hold, listed
    from trivet.live.plan import check_surface_is_known, live_suites
    from trivet.redaction.credentials import redacted_run

    project = require_project(Path.cwd())
    if suite is None and len(project.suites) != 1:
        raise ConfigError(f"Name the suite to serve. {did_you_mean('', project.suites)}")
    settings = project.suite_named(suite or next(iter(project.suites)))
    check_surface_is_known(surface, live_suites(project))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with redacted_run(settings) as (run, _), suppress(KeyboardInterrupt):
        _say(f"Starting suite '{settings.name}'.")
        held = hold(project, settings, surface, run)
        if held.changed_while_starting:
            written = listed(held.changed_while_starting)
            _say(f"These files changed while it started, and count as built: {written}.")
        for name, url in held.deployment.services.items():
            _say(f"Service {name}: {url}")
        for process in held.deployment.processes:
            _say(f"The log of {process.name}: {process.log}")
        _say(f"Suite '{settings.name}' is held at {held.deployment.url}")
        _say(f"Run `pytest --trivet-reuse {settings.tests}` in another terminal. Ctrl-C stops it.")
        while not (cause := held.deployment.why_it_died()):
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        raise SetupError(f"The server of suite '{settings.name}' died: {cause}")
    _say("Stopped.")


def _say(line: str) -> None:
    print(printable(line), flush=True)
