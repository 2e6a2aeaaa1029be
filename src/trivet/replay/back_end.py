"""Starts the back end that a suite is recorded from, sends it requests, and resets its data."""

import re
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from http.cookiejar import http2time  # type: ignore[attr-defined]

import httpx

from trivet.config.base import expand, expand_command
from trivet.config.fixed import FixedSuite
from trivet.config.replay import ReplaySettings
from trivet.errors import ConfigError, SetupError
from trivet.hosting import LOOPBACK, processes
from trivet.hosting.deployment import ready_url, start_server
from trivet.hosting.readiness import free_port, origin_of, wait_for_connection, wait_for_response
from trivet.hosting.server_output import ServerOutput
from trivet.live.deployed_app import DeployedApp
from trivet.live.plan import Plan
from trivet.redaction.credentials import add_secrets, declared
from trivet.redaction.masking import SETTING
from trivet.replay.exchange import SUITE, Exchange, Message, as_bytes, as_text, moving
from trivet.run.cleanup import Command
from trivet.run.run import Run
from trivet.support.http_client import connection_args

# A recording needs whole responses, whatever the browser has cached.
_NOT_SENT = re.compile(
    r"host|connection|proxy-.*|content-length|transfer-encoding|accept-encoding|range"
    r"|if-(modified-since|range)"
)
_NOT_KEPT = re.compile(
    r"connection|keep-alive|content-(length|encoding)|transfer-encoding|accept-ranges|alt-svc|via"
    r"|date|age|expires|cache-control|pragma|server(-timing)?|strict-transport-security|nel"
    r"|report-to|cf-.*|x-(amzn?|cache|b3|envoy)(-.*)?|traceparent|.*(request|trace|correlation)-?id"
    r"|x-(runtime|timer|served-by|(process|response)-time)|(x-)?rate-?limit.*"
)


class BackEnd:
    def __init__(
        self, suite: FixedSuite, settings: ReplaySettings, plan: Plan | None, output: ServerOutput
    ) -> None:
        """`plan` is that of `replay.suite`."""
        self._suite, self._settings, self._plan = suite, settings, plan
        if plan and (plan.suite.fixture or plan.suite.own_servers):
            reason = f"suite '{plan.suite.name}' gets its server from its tests. Use replay.start"
            raise ConfigError(f"{suite.heading} replay.suite: {reason}.")
        self.is_ours = plan.starts_the_server if plan else bool(settings.start)
        """Whether the run starts it, so that its data is nobody else's."""
        self._url, self._has_failed = "", False
        self._values: dict[str, str] = {}
        self._run: Run | None = None
        self._running = ExitStack()
        self._output = output

    def start(self, outer: Run) -> None:
        """Each start is a run of its own, with a new `{workdir}` and a clean-up of its own."""
        if self._has_failed:
            raise SetupError(f"Not run: the back end of '{self._suite.name}' did not start.")
        if self._run:
            return
        self._has_failed = True
        with ExitStack() as stack:
            run = stack.enter_context(Run.begin(self._suite.root))
            stack.callback(lambda: add_secrets(outer, *declared(run)))
            self._values = {"port": str(free_port()), "run_id": run.id, "workdir": str(run.workdir)}
            self._url = self._deploy(run).rstrip("/")
            transport = connection_args(verify=not self._suite.ignore_https_errors)["transport"]
            self._transport: httpx.BaseTransport = stack.enter_context(closing(transport))
            self._run, self._running = run, stack.pop_all()
        self._has_failed = False

    def reset(self) -> bool:
        """Undo a test's writes, and return whether that is possible."""
        if self._settings.reset and self._run:
            name = f"{self._suite.name}'s replay.reset {time.monotonic_ns()}"
            processes.run_to_end(self._run, name, self._command(self._settings.reset))
            return True
        self.stop()
        return self.is_ours

    def stop(self) -> None:
        self._run = None
        self._running.close()

    def secret_keys(self) -> list[str]:
        """Return the secrets that the live suite's gate found, except cookies such as `lang=en`."""
        secrets = declared(self._run) if self._run else ()
        return [secret for secret in secrets if not secret.startswith(SETTING)]

    def send(self, exchange: Exchange) -> Exchange:
        """Return the exchange with its response. Raise httpx.HTTPError if there is none."""
        url, request, is_own = exchange.url, exchange.request, exchange.url.startswith(f"{SUITE}/")
        if is_own:
            # The back end sees its own origin, which its protection against CSRF may require.
            origin = str(origin_of(self._url))
            outward = moving(SUITE, origin)
            url, request = self._url + outward(url.removeprefix(SUITE)), request.changed(outward)
        headers = [
            (name, value) for name, value in request.headers if not _NOT_SENT.fullmatch(name)
        ]
        encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        sent = httpx.Request(exchange.method, url, headers=encoded, content=as_bytes(request.body))
        with closing(self._transport.handle_request(sent)) as answer:
            answer.headers.encoding = "latin-1"
            response = Message(_kept_headers(answer.headers, is_own))
            if "text/event-stream" not in response.header("content-type"):  # it may never end
                response = replace(response, body=as_text(answer.read()))
        if is_own:
            response = response.changed(moving(self._url, SUITE)).changed(moving(origin, SUITE))
        return replace(exchange, status=answer.status_code, response=response)

    def _deploy(self, run: Run) -> str:
        settings, timeout = self._settings, self._suite.ready_timeout
        if self._plan:
            app = DeployedApp(self._plan, run, self._plan.deploy(run))
            self._values["port"] = str(origin_of(app.deployment.url).port)
            if self._plan.suite.discover:
                app.discover()
            self._output.follow(app.deployment.processes)
            return app.deployment.url
        url = expand(settings.url or f"http://{LOOPBACK}:{{port}}", self._values)
        if settings.start:
            name, command = f"{self._suite.name}'s back end", self._command(settings.start)
            wait = wait_for_response if settings.ready else wait_for_connection
            ready = ready_url(url, settings.ready or "")
            self._output.follow([start_server(run, name, command, None, ready, timeout, wait)])
        return url

    def _command(self, line: str) -> Command:
        env = {name: expand(value, self._values) for name, value in self._settings.env.items()}
        return Command(expand_command(line, self._values), str(self._suite.root), env)


def _kept_headers(headers: httpx.Headers, is_own: bool) -> tuple[tuple[str, str], ...]:
    kept = []
    for name, value in headers.multi_items():
        if name == "set-cookie":
            value = re.sub(r"(?i);\s*expires=([^;]*)", _lifetime, value)
            if is_own:  # the page has the suite's host, and not the back end's
                value = re.sub(r"(?i);\s*domain=[^;]*", "", value)
        if not _NOT_KEPT.fullmatch(name):
            kept.append((name, value))
    return tuple(kept)


def _lifetime(expiry: re.Match[str]) -> str:
    """A cookie's date would have passed by the time of a replay, unless it deletes the cookie."""
    date = http2time(expiry[1])
    return "; Max-Age=0" if date is not None and date < time.time() else ""
