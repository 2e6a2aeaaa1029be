"""Starts and records the servers that `trivet serve` holds, and tells when they are stale."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from trivet.config.docs import DocsSuite
from trivet.config.live import LiveSuite
from trivet.config.project import Project, Suite
from trivet.docs.site.build import build_site
from trivet.docs.site.server import host_site
from trivet.errors import ConfigError, SetupError
from trivet.held_servers.build_inputs import Stamps, changed, require_matches, stamps_of
from trivet.hosting.deployment import Deployment, deploy
from trivet.live.plan import Plan
from trivet.run.record import Journal, Record
from trivet.run.run import Run
from trivet.support import shell

_NAMES_SHOWN = 5


class Held(BaseModel):
    settings: dict[str, Any]
    stamps: Stamps
    changed_while_starting: list[str] = []
    """The inputs that the build wrote, or else that the user saved too late for it."""
    deployment: Deployment
    site_build: str = ""
    """A docs suite's `Build`, as JSON."""
    published: str = ""


def settings_of(suite: Suite, surface: str | None) -> dict[str, Any]:
    """Return the suite's settings, with those of a live suite's surface and driver applied."""
    if not isinstance(suite, LiveSuite):
        return suite.model_dump(mode="json")
    plan = Plan.choose(suite, surface, None)
    return plan.suite.model_dump(mode="json") | {"surface": plan.surface.name}


def why_not_held(settings: dict[str, Any]) -> str | None:
    """Say why a suite with these settings has nothing that could outlive pytest."""
    if settings.get("fixture"):
        return "a fixture starts it inside pytest"
    if settings.get("own_servers"):
        return "its tests start their own"
    return None


def journal_of(run: Run, suite: Suite) -> Journal:
    """Its first entry claims the suite, and its second is the `Held` once that is ready."""
    return run.journal(f"{suite.name} held")


def holders_of(suite: Suite) -> Iterator[Run]:
    """Yield the run of each `trivet serve` that holds this suite, or is starting to."""
    for record in Record.of_project(suite.root):
        if record.is_running and journal_of(Run(record), suite).path.exists():
            yield Run(record)


def find_held(project: Project, suite: Suite, surface: str | None) -> tuple[Run, Held]:
    """Return the suite's held servers and their run, or raise with the reason why not."""
    command = f"trivet serve {shell.quote(suite.name)}"
    if surface and isinstance(suite, LiveSuite):
        command += f" --surface {shell.quote(surface)}"
    run = next(holders_of(suite), None)
    if not run:
        raise SetupError(
            f"no server is held for suite '{suite.name}'. Run `{command}` in another terminal."
        )
    entries = journal_of(run, suite).read()
    if len(entries) < 2:
        raise SetupError(f"`{command}` is still starting. Wait until it prints its URL.")
    held = Held.model_validate(entries[1])
    reason = _why_stale(project, suite, surface, held)
    if reason:
        raise SetupError(
            f"the held server of suite '{suite.name}' is stale: {reason}\n"
            f"Stop it with Ctrl-C, and run `{command}` again."
        )
    return run, held


def _why_stale(project: Project, suite: Suite, surface: str | None, held: Held) -> str | None:
    settings = settings_of(suite, surface)
    had, wanted = held.settings.get("surface"), settings.get("surface")
    if had != wanted:
        return f"it is on surface '{had}', and this run tests '{wanted}'."
    keys = changed(held.settings, settings)
    if keys:
        return f"these settings have changed: {listed(keys)}."
    files = changed(held.stamps, stamps_of(project, suite))
    if files:
        reason = f"these files have changed: {listed(files)}."
        if suite.build_inputs is None:
            reason += f" If it is not built from them, set `build_inputs` in {suite.heading}."
        return reason
    return held.deployment.why_it_died(check_port=True)


def listed(names: list[str]) -> str:
    shown = ", ".join(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        return f"{shown} and {len(names) - _NAMES_SHOWN:,} more"
    return shown


def hold(project: Project, suite: Suite, surface: str | None, run: Run) -> Held:
    settings = settings_of(suite, surface)
    reason = why_not_held(settings)
    if reason:
        raise ConfigError(f"{suite.heading} has no server to hold, because {reason}.")
    require_matches(suite)
    # Claim it first, so that two commands which start together cannot both go on.
    journal_of(run, suite).append({})
    for other in holders_of(suite):
        if other.id != run.id:
            holder = f"process {other.record.header['owner']['pid']}"
            raise SetupError(f"Suite '{suite.name}' is already held, by {holder}. Stop it first.")
    before, site_build, published = stamps_of(project, suite), "", ""
    if isinstance(suite, DocsSuite):
        build = build_site(suite, run)
        deployment, published = host_site(suite, build, run)
        site_build = build.model_dump_json()
    elif isinstance(suite, LiveSuite):
        plan = Plan.choose(suite, surface, None)
        plan.check()
        deployment = plan.deploy(run)
    else:
        deployment = deploy(suite, run)
    stamps = stamps_of(project, suite)
    held = Held(
        settings=settings,
        stamps=stamps,
        changed_while_starting=changed(before, stamps),
        deployment=deployment,
        site_build=site_build,
        published=published,
    )
    journal_of(run, suite).append(held.model_dump(mode="json"))
    return held
