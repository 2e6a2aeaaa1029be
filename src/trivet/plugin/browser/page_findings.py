"""Opens a test's browser contexts, and collects their page errors and aborted requests."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import pytest
from playwright.sync_api import Browser, BrowserContext, Error

from trivet.browser.expected_errors import (
    Faults,
    PageProblem,
    unexpected_problems,
    unmet_expectations,
)
from trivet.browser.launch import unpatched_new_context
from trivet.browser.network_guard.allowed_origins import ExternalRequest, OriginPolicy
from trivet.browser.network_guard.guard import Guard
from trivet.browser.page_errors import PageErrorListener
from trivet.browser.stand_ins import StandIns
from trivet.config.application import OWN_SERVERS_ADVICE
from trivet.config.docs import DocsSuite
from trivet.config.project import Suite, has_own_servers
from trivet.dependencies.npm_cache import PackageCache
from trivet.errors import ConfigError, SetupError
from trivet.findings import Code, Finding
from trivet.findings.known import WITHOUT_KNOWN
from trivet.plugin.browser.launch import require_guardable
from trivet.plugin.core.outcomes import has_passed
from trivet.plugin.state import DEPLOYMENTS, deployment_of
from trivet.support.origins import LOOPBACK_ORIGINS, OriginPattern

_STAND_INS = pytest.StashKey[dict[str, StandIns]]()


@dataclass
class WatchedContext:
    context: BrowserContext
    guard: Guard | None
    errors: PageErrorListener
    is_shared: bool
    """Whether a fixture of wider scope created it, so that it outlives the test."""
    is_closed: bool = False
    thread: int = field(default_factory=threading.get_ident)


class PageFindings:
    def __init__(self, item: pytest.Item, suite: Suite, contexts: list[WatchedContext]) -> None:
        self.expected = Faults()
        self.failed_late = False
        self._item, self._suite, self._open = item, suite, contexts
        self._origins: dict[str, list[str]] = {"allow_origins": [], "block_origins": []}
        self._errors: list[PageProblem] = []
        self._aborted: list[ExternalRequest] = []
        self._found: list[Finding] = []
        self._sharing = False
        fresh = StandIns(suite.stand_in, PackageCache(project=suite.root))
        self._stand_ins = item.config.stash.setdefault(_STAND_INS, {}).setdefault(suite.name, fresh)
        for marker in item.iter_markers():
            try:
                self._apply(marker)
            except (TypeError, ValueError) as error:
                raise ConfigError(f"@pytest.mark.{marker.name}: {error}") from None

    def _apply(self, marker: pytest.Mark) -> None:
        if marker.name in self._origins:
            for text in marker.args:
                if not isinstance(text, str):
                    raise TypeError(f"give each origin as a string of its own, not {text!r}")
                OriginPattern.parse(text)
            self._origins[marker.name] += marker.args
        elif marker.name in ("expect_page_error", "expect_status"):
            getattr(self.expected, marker.name)(*marker.args, **marker.kwargs)

    @contextmanager
    def sharing(self) -> Iterator[None]:
        before, self._sharing = self._sharing, True
        try:
            yield
        finally:
            self._sharing = before

    def open(self, browser: Browser, args: dict[str, Any]) -> BrowserContext:
        config = self._item.config
        deployment = deployment_of(config, self._suite)
        url = deployment.url
        # A session-scoped fixture may still hold another suite's URL, or the ini file's.
        stale = [None, config.getoption("base_url")]
        if has_own_servers(self._suite):
            url = args.get("base_url") or url
        elif args.get("base_url") in [*stale, *(d.url for d in config.stash[DEPLOYMENTS].values())]:
            args["base_url"] = url
        config.hook.pytest_trivet_context_args(item=self._item, args=args)
        guard = None
        if self._suite.guard:
            require_guardable(self._item, self._suite, browser, args)
            guard = Guard(self._policy(url, with_markers=not self._sharing))
        context = (guard.new_context if guard else unpatched_new_context)(browser, **args)
        own = OriginPolicy.of(url, deployment.origins)
        watched = WatchedContext(context, guard, PageErrorListener(context, own), self._sharing)
        context.on("close", lambda _: setattr(watched, "is_closed", True))
        self._open.append(watched)
        if self._suite.stand_in and not isinstance(self._suite, DocsSuite):  # see docs_suite.py
            self._add_stand_ins(context)
        config.hook.pytest_trivet_context_created(item=self._item, context=context)
        return context

    def _add_stand_ins(self, context: BrowserContext) -> None:
        try:
            self._stand_ins.add_route(context)
        except SetupError as error:
            raise pytest.fail.Exception(f"{self._suite.heading}: {error}", pytrace=False) from None

    def after_call(self) -> list[Finding]:
        for watched in self._open:
            if watched.guard:
                watched.guard.wait_for_pending_requests()
        return self._findings()

    def after_teardown(self) -> list[Finding]:
        """Close the test's contexts and check once more, since closing a page can send requests."""
        for watched in self._open:
            if not watched.is_shared and not watched.is_closed:
                with suppress(Error):
                    watched.context.close()
            if watched.is_closed and watched.guard:
                watched.guard.close()
        findings = self._findings() + unmet_expectations(self.expected, self._errors)
        self._open[:] = [watched for watched in self._open if not watched.is_closed]
        self.failed_late = bool(findings) and has_passed(self._item)
        return findings if self.failed_late else []

    def aborted(self) -> list[str]:
        return list(dict.fromkeys(request.url for request in self._aborted))

    def _policy(self, url: str = "", *, with_markers: bool = True) -> OriginPolicy:
        deployment = deployment_of(self._item.config, self._suite)
        marked = self._origins["allow_origins"] if with_markers else []
        blocked = self._origins["block_origins"] if with_markers else []
        allow = [*deployment.origins, *self._suite.allow]
        return OriginPolicy.of(url or deployment.url, allow, self._suite.block, marked, blocked)

    def _findings(self) -> list[Finding]:
        for watched in self._open:
            aborted = watched.guard.take() if watched.guard else []
            errors = watched.errors.take()
            self._aborted += aborted
            self._errors += errors
            # A docs suite's scan reports other origins, at the severity that its settings choose.
            requests = [] if isinstance(self._suite, DocsSuite) else aborted
            by_url = {a.url: a for a in requests if not self._policy().blocks_quietly(a.origin)}
            found = [
                *map(self._finding_for, by_url.values()),
                *unexpected_problems(self.expected, errors),
            ]
            self._found += WITHOUT_KNOWN.get()(found, shared=watched.is_shared)
        return list(dict.fromkeys(self._found))

    def _finding_for(self, request: ExternalRequest) -> Finding:
        origin = request.origin
        where = "" if origin.address in request.url else f" ({origin.address})"
        can_pass = origin.scheme in ("", "http", "https")
        allow = f'allow = ["{origin}"] to let it through, or ' if can_pass else ""
        if self._stand_ins.setting_for([request.url]):
            policy = self._policy()
            aborted = (a.url for a in self._aborted if not policy.blocks_quietly(a.origin))
            line = self._stand_ins.setting_for(aborted)
            allow = f"{line} to serve it from the package cache, {allow}"
        hint = f'In {self._suite.heading}, add {allow}block = ["{origin}"] to abort it quietly.'
        if OriginPolicy.of("", LOOPBACK_ORIGINS).allows(origin):
            hint += f" {OWN_SERVERS_ADVICE} in place of the suite's server."
        return Finding(
            code=Code.EXTERNAL_REQUEST,
            message=f"A request to another origin was aborted: {request.url}{where}",
            hint=hint,
            subject=origin.host,
        )
