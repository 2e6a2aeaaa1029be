"""Builds and starts a suite's servers as pytest would, and records them for later runs."""

from trivet.config.docs import DocsSuite
from trivet.config.live import LiveSuite
from trivet.config.project import Project, Suite
from trivet.docs.site.build import build_site
from trivet.docs.site.host_for_tests import host_site
from trivet.errors import ConfigError, SetupError
from trivet.held_servers.build_inputs import changed, require_matches, stamps_of
from trivet.held_servers.held import Held, holders_of, journal_of, settings_of, why_not_held
from trivet.hosting.deployment import deploy
from trivet.live.plan import Plan
from trivet.run.run import Run


def hold(project: Project, suite: Suite, surface: str | None, run: Run) -> Held:
    settings = settings_of(suite, surface)
    if reason := why_not_held(settings):
        raise ConfigError(f"{suite.heading} has no server to hold, because {reason}.")
    require_matches(suite)
    # Claim it first, so that two commands which start together cannot both go on.
    journal_of(run, suite).append({})
    if other := next((one for one in holders_of(suite) if one.id != run.id), None):
        pid = other.record.header["owner"]["pid"]
        raise SetupError(f"Suite '{suite.name}' is already held, by process {pid}. Stop it first.")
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
