"""Makes the plugin's classes for a project that has suites, and registers those that it needs."""

from pathlib import Path
from typing import Any

import pytest

from trivet.config.docs import DocsSuite
from trivet.config.fixed import FixedSuite
from trivet.config.project import Project, parse_project
from trivet.live.plan import live_suites
from trivet.plugin import compat
from trivet.plugin.artifacts import ArtifactsPlugin
from trivet.plugin.browsers import BrowsersPlugin
from trivet.plugin.completeness import CompletenessPlugin
from trivet.plugin.discarded_checks import DiscardedChecksPlugin
from trivet.plugin.known_findings import KnownFindingsPlugin
from trivet.plugin.live_suite import LivePlugin
from trivet.plugin.matrix import MatrixPlugin
from trivet.plugin.pages import PagesPlugin
from trivet.plugin.screenshots import ScreenshotsPlugin
from trivet.plugin.secrets import SecretsPlugin
from trivet.plugin.server_output import ServerOutputPlugin
from trivet.plugin.servers import ServersPlugin
from trivet.plugin.short_flags import ShortOptionNames
from trivet.plugin.state import Hooks, State
from trivet.plugin.stories.collection import StoriesPlugin
from trivet.plugin.suites import SuitesPlugin
from trivet.plugin.tab_reuse import TabReusePlugin
from trivet.plugin.temporary_files import TemporaryFilesPlugin
from trivet.plugin.timeouts import TimeoutsPlugin
from trivet.support.files import check_distinct

_OUTPUTS = ("--trivet-html", "--trivet-messages", "--junitxml", "--log-file")


def register_plugins(config: pytest.Config, file: Path, section: Any) -> None:
    """Where the order of two hooks matters, `tryfirst` or `trylast` says so, and not this list."""
    project = parse_project(file, section)
    project.require_folders()
    names = {flag: config.getoption(flag, None) for flag in _OUTPUTS}
    check_distinct({flag: Path(name).expanduser() for flag, name in names.items() if name})
    state = State(config, project)
    servers = ServersPlugin(state)
    reuse = TabReusePlugin(state, servers)
    browsers = BrowsersPlugin(state, servers, reuse)
    pages = PagesPlugin(state, browsers)
    secrets = SecretsPlugin(state, browsers)
    completeness = CompletenessPlugin(state)
    known = KnownFindingsPlugin(state, servers, secrets, completeness)
    live = LivePlugin(state, servers, secrets)
    plugins = [
        compat,
        ShortOptionNames(config),
        SuitesPlugin(state),
        servers,
        reuse,
        browsers,
        pages,
        secrets,
        completeness,
        known,
        live,
        ArtifactsPlugin(state, secrets),
        ServerOutputPlugin(state, servers, secrets),
        TimeoutsPlugin(state),
        DiscardedChecksPlugin(state),
        TemporaryFilesPlugin(state),
        MatrixPlugin(state),
        ScreenshotsPlugin(state, completeness),
        StoriesPlugin(state, completeness),
    ]
    # The rest are imported only when they are needed, as some of their libraries are slow to load.
    if live_suites(project):
        from trivet.plugin.leases import LeasesPlugin
        from trivet.plugin.login import LoginPlugin

        plugins += [LoginPlugin(state, live), LeasesPlugin(state, live, secrets)]
    if any(isinstance(suite, DocsSuite) for suite in project.suites.values()):
        from trivet.plugin.docs_suite import DocsPlugin

        plugins.append(DocsPlugin(state, servers))
    for suite in _replayed_suites(config, project):
        from trivet.plugin.replay import ReplayPlugin

        plugins.append(ReplayPlugin(state, suite, servers, browsers, pages, completeness))
    if config.getoption("trivet_shard") is not None:
        from trivet.plugin.sharding import ShardPlugin

        plugins.append(ShardPlugin(state, servers, completeness))
    if state.is_reported:
        from trivet.plugin.report_details import DetailsPlugin
        from trivet.plugin.reporting import ReportPlugin

        plugins.append(DetailsPlugin(state, browsers, pages, known))
        if not state.is_worker:
            plugins.append(ReportPlugin(state, secrets))
    is_running = not state.is_dry_run
    if is_running and config.getoption("trivet_messages"):
        from trivet.plugin.stories.cucumber_messages import MessagesPlugin

        plugins.append(MessagesPlugin(state, secrets))
    if is_running and config.getoption("trivet_evidence") and not state.is_worker:
        from trivet.plugin.stories.evidence import EvidencePlugin

        plugins.append(EvidencePlugin(state, secrets))
    config.pluginmanager.add_hookspecs(Hooks)
    for plugin in plugins:
        config.pluginmanager.register(plugin)


def _replayed_suites(config: pytest.Config, project: Project) -> list[FixedSuite]:
    suites = [one for one in project.suites.values() if isinstance(one, FixedSuite) and one.replay]
    flags = list(filter(config.getoption, ["--trivet-record", "--trivet-check-recordings"]))
    if len(flags) > 1:
        raise pytest.UsageError(f"{flags[0]} writes recordings, and {flags[1]} does not. Give one.")
    if flags and not suites:
        raise pytest.UsageError(f"{flags[0]} needs a fixed suite with `replay` in {project.file}.")
    return suites
