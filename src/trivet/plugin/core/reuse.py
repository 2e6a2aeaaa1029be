"""`--trivet-reuse`: gives each suite the servers that `trivet serve` holds, and starts none."""

import pytest

from trivet.config.project import Suite
from trivet.errors import TrivetError
from trivet.held_servers.held import Held, find_held, listed, settings_of, why_not_held
from trivet.hosting.deployment import Deployment
from trivet.plugin.core.completeness import is_dry_run
from trivet.plugin.core.servers import attached_url
from trivet.plugin.core.summary import add_notice
from trivet.plugin.state import project_of, run_of, suite_of
from trivet.redaction.credentials import add_secrets, declared


def held_for(config: pytest.Config, suite: Suite) -> Held:
    """Return the suite's held servers. One worker checks them, and all get the same answer."""
    run = run_of(config)

    def find() -> object:
        holder, held = find_held(project_of(config), suite, config.getoption("trivet_surface"))
        add_secrets(run, *declared(holder))
        for stack in holder.journal("stacks").read():  # so that a failure saves their logs
            run.journal("stacks").append(stack)
        add_notice(config, "Suites that ran against a held server", about=suite.name)
        if files := listed(held.changed_while_starting):
            notice = f"Held servers that may lack the changes to {files}, made as they started"
            add_notice(config, notice, about=suite.name)
        return held.model_copy(update={"stamps": {}}).model_dump(mode="json")

    return Held.model_validate(run.once(f"The held servers of suite '{suite.name}'", find))


def pytest_configure(config: pytest.Config) -> None:
    if attached_url(config):
        raise pytest.UsageError("--trivet-reuse and --base-url each choose a server. Give one.")


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    suites = {suite.name: suite for item in session.items if (suite := suite_of(item))}
    for suite in () if is_dry_run(config) else suites.values():
        try:
            if reason := why_not_held(settings_of(suite, config.getoption("trivet_surface"))):
                raise TrivetError(f"suite '{suite.name}' has no held server, because {reason}.")
            held_for(config, suite)
        except TrivetError as error:
            raise pytest.UsageError(f"--trivet-reuse: {error}") from None


@pytest.hookimpl(tryfirst=True)
def pytest_trivet_deploy(config: pytest.Config, suite: Suite) -> Deployment:
    held = held_for(config, suite)
    if held.published:
        run_of(config).file(f"{suite.name}-published").write_text(held.published, encoding="utf-8")
    return held.deployment
