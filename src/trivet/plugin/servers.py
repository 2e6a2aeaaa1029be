"""Gives each suite its server and its `base_url`, and fails the remaining tests if that dies."""

from __future__ import annotations

import inspect
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from trivet.browser.patch import replace_replayed_hars
from trivet.browser.watched_context import WatchedContext
from trivet.config.application import OWN_SERVERS_ADVICE, AppSuite
from trivet.config.docs import DocsSuite
from trivet.config.live import LiveSuite
from trivet.config.project import Suite, has_own_servers
from trivet.errors import ConfigError, TrivetError
from trivet.hosting.deployment import Deployment, attach, deploy, prepare
from trivet.hosting.server_output import ServerOutput
from trivet.live.plan import Plan
from trivet.plugin import compat
from trivet.plugin.state import State, Wrapper
from trivet.redaction.credentials import add_secrets, declared
from trivet.support.origins import LOOPBACK_ORIGINS, Origin

if TYPE_CHECKING:
    from trivet.docs.site.build import Build
    from trivet.held_servers import Held

_ALLOW_ASYNC = "DJANGO_ALLOW_ASYNC_UNSAFE"
_INSTEAD = f"{OWN_SERVERS_ADVICE} in place of 'fixture'."


class ServersPlugin:
    def __init__(self, state: State) -> None:
        self._state, self._config = state, state.config
        self.deployments: dict[str, Deployment] = {}
        """Those that this process has used so far, by the suite's name."""
        self.output: defaultdict[str, ServerOutput] = defaultdict(ServerOutput)
        self.attached_url: str | None = self._config.getoption("base_url")
        # The ini file's `base_url` applies only to tests outside the suites.
        if self.attached_url == self._config.getini("base_url"):
            self.attached_url = None
        self._surface: str | None = self._config.getoption("trivet_surface")
        self._reuses: bool = self._config.getoption("trivet_reuse")
        self._plans: dict[str, Plan] = {}
        if self._reuses and self.attached_url:
            raise pytest.UsageError("--trivet-reuse and --base-url each choose a server. Give one.")

    def plan_for(self, suite: LiveSuite) -> Plan:
        if suite.name not in self._plans:
            self._plans[suite.name] = Plan.choose(suite, self._surface, self.attached_url)
        return self._plans[suite.name]

    def deployment_of(self, suite: Suite) -> Deployment:
        """Return the suite's deployment. Whichever worker asks first starts it."""
        if suite.name not in self.deployments:
            key = f"The deployment of suite '{suite.name}'"
            shared = self._state.run.once(key, lambda: self._deploy(suite).model_dump(mode="json"))
            self._use(suite, Deployment.model_validate(shared))
        return self.deployments[suite.name]

    def _use(self, suite: Suite, deployment: Deployment) -> None:
        self.deployments[suite.name] = deployment
        self.output[suite.name].follow(deployment.processes)

    def build_of(self, suite: DocsSuite) -> Build:
        from trivet.docs.site.build import Build, build_site

        if self._reuses:
            return Build.model_validate_json(self._held(suite).site_build)
        run, key = self._state.run, f"The build of suite '{suite.name}'"
        shared = run.once(key, lambda: build_site(suite, run).model_dump_json())
        return Build.model_validate_json(shared)

    def published_url_of(self, suite: DocsSuite) -> str:
        """Return where the site that is being served will be published."""
        record = self._state.run.file(f"{suite.name}-published")
        return record.read_text(encoding="utf-8") if record.exists() else "/"

    def _deploy(self, suite: Suite) -> Deployment:
        if self._reuses:
            held = self._held(suite)
            if held.published:
                self._note_published(suite, held.published)
            return held.deployment
        if has_own_servers(suite):
            # Nothing waits for this URL, since a project's fixture may be about to serve it.
            url = self._config.getoption("base_url") or ""
            return Deployment(url=url, origins=LOOPBACK_ORIGINS)
        settings = self._served_by_fixture(suite)
        if settings:
            # Trivet's `base_url` would have provided the deployment, had it been used.
            raise ConfigError(
                f"{suite.heading} fixture: Trivet cannot get the URL from '{settings.fixture}', "
                f"because the project has a base_url fixture of its own. {_INSTEAD}"
            )
        if isinstance(suite, LiveSuite):
            return self.plan_for(suite).deploy(self._state.run)
        if isinstance(suite, DocsSuite):
            return self._host_site(suite)
        if self.attached_url:
            return attach(self.attached_url, suite.ready, suite.ready_timeout)
        return deploy(suite, self._state.run)

    def _host_site(self, suite: DocsSuite) -> Deployment:
        from trivet.docs.site.server import host_site

        if self.attached_url:
            return attach(self.attached_url, "", timeout=30)
        deployment, published = host_site(suite, self.build_of(suite), self._state.run)
        self._note_published(suite, published)
        return deployment

    def _note_published(self, suite: Suite, url: str) -> None:
        self._state.run.file(f"{suite.name}-published").write_text(url, encoding="utf-8")

    def _held(self, suite: Suite) -> Held:
        """Return what `trivet serve` holds. One worker checks it, and all get the same answer."""
        from trivet.held_servers import Held, find_held, listed

        state, run = self._state, self._state.run

        def find() -> object:
            holder, held = find_held(state.project, suite, self._surface)
            add_secrets(run, *declared(holder))
            for stack in holder.journal("stacks").read():  # so that a failure saves their logs
                run.journal("stacks").append(stack)
            state.add_notice("Suites that ran against a held server", about=suite.name)
            files = listed(held.changed_while_starting)
            if files:
                notice = f"Held servers that may lack the changes to {files}, made as they started"
                state.add_notice(notice, about=suite.name)
            return held.model_copy(update={"stamps": {}}).model_dump(mode="json")

        return Held.model_validate(run.once(f"The held servers of suite '{suite.name}'", find))

    def _served_by_fixture(self, suite: Suite | None) -> AppSuite | None:
        """Return the suite's settings, if this run gets its URL from a pytest fixture."""
        if not isinstance(suite, AppSuite) or not suite.fixture or self.attached_url:
            return None
        settings = self.plan_for(suite).suite if isinstance(suite, LiveSuite) else suite
        return settings if settings.fixture else None

    def _deployment_from_fixture(
        self, request: pytest.FixtureRequest, settings: AppSuite
    ) -> Deployment:
        run, suite = self._state.run, self._state.project.suites[settings.name]
        surface = self.plan_for(suite).surface.name if isinstance(suite, LiveSuite) else ""
        rest = run.once(
            f"The deployment of suite '{suite.name}'",
            lambda: prepare(settings, run, surface).deployment("").model_dump(mode="json"),
        )
        url = _url_from_fixture(request, suite, str(settings.fixture))
        return Deployment.model_validate({**rest, "url": url})

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        suite = self._state.suite_at(collector)
        if not suite or has_own_servers(suite):
            return

        def base_url(request: pytest.FixtureRequest) -> str:
            """The URL of this suite's server."""
            settings = self._served_by_fixture(suite)
            if settings:
                self._use(suite, self._deployment_from_fixture(request, settings))
            return self.deployment_of(suite).url

        # One for each suite, because pytest keeps one value for each session-scoped definition.
        compat.register_fixture(name="base_url", func=base_url, node=collector, scope="session")

    def pytest_trivet_context_created(self, item: pytest.Item, watched: WatchedContext) -> None:
        suite = self._state.suite_of(item)

        def on_this_port(har: str | Path) -> Path:
            from trivet.replay.own_har import for_this_run

            assert suite
            return for_this_run(Path(har), self.deployment_of(suite), self._state.run)

        replace_replayed_hars(watched.context, on_this_port)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        suites = self._state.suites_of(session.items)
        if self._reuses and not self._state.is_dry_run:
            self._require_held(suites)
        if self.attached_url:
            _require_attachable(self.attached_url, suites)
        # pytest-django gives a test its database only if it finds `live_server` among these names.
        for item in session.items:
            settings = self._served_by_fixture(self._state.suite_of(item))
            name = settings.fixture if settings else None
            if name and isinstance(item, pytest.Function) and name not in item.fixturenames:
                item.fixturenames.append(name)

    def _require_held(self, suites: list[Suite]) -> None:
        from trivet.held_servers import settings_of, why_not_held

        for suite in suites:
            try:
                reason = why_not_held(settings_of(suite, self._surface))
                if reason:
                    raise TrivetError(f"suite '{suite.name}' has no held server, because {reason}.")
                self._held(suite)
            except TrivetError as error:
                raise pytest.UsageError(f"--trivet-reuse: {error}") from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        suite = self._state.suite_of(item)
        if not suite:
            return
        # Django mistakes Playwright's event loop for async code, until every fixture has ended.
        has_django = self._config.pluginmanager.has_plugin("django")
        has_loop = self._served_by_fixture(suite) or _has_sync_playwright(item)
        if has_django and has_loop and _ALLOW_ASYNC not in os.environ:
            patch = pytest.MonkeyPatch()
            patch.setenv(_ALLOW_ASYNC, "1")
            self._config.add_cleanup(patch.undo)
        if self._state.run.journal(f"{suite.name} died").read():
            pytest.fail(f"Not run: the server of suite '{suite.name}' has died.", pytrace=False)
        self._fail_if_dead(item, check_port=False)

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_failed(self, item: pytest.Item) -> Wrapper:
        try:
            return (yield)
        except Exception:
            self._fail_if_dead(item, check_port=True)
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        try:
            yield
        except Exception:
            self._fail_if_dead(item, check_port=True)
            raise
        self._fail_if_dead(item, check_port=False)

    def _fail_if_dead(self, item: pytest.Item, *, check_port: bool) -> None:
        suite = self._state.suite_of(item)
        if not suite or suite.name not in self.deployments:
            return
        cause = self.deployments[suite.name].why_it_died(check_port=check_port)
        if cause:
            self._state.run.journal(f"{suite.name} died").append({})
            reason = f"The server of suite '{suite.name}' died in mid-run: {cause}"
            raise pytest.fail.Exception(reason, pytrace=False) from None


def _has_sync_playwright(item: pytest.Item) -> bool:
    if not isinstance(item, pytest.Function) or inspect.iscoroutinefunction(item.function):
        return False
    return "playwright" in item.fixturenames


def _require_attachable(url: str, suites: list[Suite]) -> None:
    names = [suite.name for suite in suites if not has_own_servers(suite)]
    if len(names) > 1:
        selected = ", ".join(names)
        raise pytest.UsageError(f"--base-url attaches one suite, but {selected} are selected.")
    origin = Origin.of(url)
    if names and (not origin or origin.scheme not in ("http", "https")):
        raise pytest.UsageError(f"--base-url must begin with http:// or https://, not {url!r}.")


def _url_from_fixture(request: pytest.FixtureRequest, suite: Suite, name: str) -> str:
    setting = f"{suite.heading} fixture"
    try:
        server = request.getfixturevalue(name)
    except pytest.FixtureLookupError as error:
        if error.argname != name:
            raise
        raise ConfigError(f"{setting}: there is no fixture '{name}'.") from None
    except pytest.fail.Exception as error:
        if "ScopeMismatch" not in str(error):
            raise
        advice = f'needs scope="session", as base_url has. {_INSTEAD}'
        raise ConfigError(f"{setting}: '{name}' {advice}") from None
    url = getattr(server, "url", server)
    url = str(url() if callable(url) else url)
    if Origin.of(url) is None:
        raise ConfigError(f"{setting}: '{name}' must give a URL, or an object with `url`: {url}")
    return url
