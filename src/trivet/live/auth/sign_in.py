"""Runs a role's login function, in a browser context that no trace or video records."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from trivet.browser.launch import launch, unpatched_new_context
from trivet.browser.network_guard.allowed_origins import OriginPolicy
from trivet.browser.network_guard.guard import Guard
from trivet.errors import SetupError
from trivet.live.api import Api
from trivet.live.auth.credentials import Credentials, browser_cookies
from trivet.live.user_code import UserCode


@dataclass(frozen=True)
class SignIn:
    code: UserCode
    api: Api
    policy: OriginPolicy | None
    """None where the suite runs unguarded."""
    context_args: Mapping[str, Any]
    offered: Mapping[str, object]
    """What the function may ask for beside `page`, `context` and `api`."""

    def run(self, browser: Browser | None) -> Credentials:
        """Call the login function. If it asks for a page and `browser` is None, launch one."""
        wanted = self.code.wants(["page", "context", "api", *self.offered], "page")
        if not {"page", "context"} & set(wanted.values()):
            return self._call(None)
        if browser:
            return self._in_browser(browser)
        # Where Playwright or asyncio already runs, another Playwright needs a thread of its own.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._in_own_browser).result()

    def _in_own_browser(self) -> Credentials:
        with sync_playwright() as playwright, launch(playwright) as browser:
            return self._in_browser(browser)

    def _in_browser(self, browser: Browser) -> Credentials:
        if self.policy is None:
            with unpatched_new_context(browser, **self.context_args) as context:
                return self._call(context)
        guard = Guard(self.policy)
        try:
            with closing(guard), guard.new_context(browser, **self.context_args) as context:
                credentials = self._call(context)
        except SetupError as error:
            raise SetupError("\n".join([str(error), *_aborted_origins(guard)])) from None
        if aborted := _aborted_origins(guard):
            headline = f"{self.code.setting} tried to reach another origin."
            raise SetupError("\n".join([headline, *aborted]))
        return credentials

    def _call(self, context: BrowserContext | None) -> Credentials:
        offered = {**self.offered, "api": self.api}
        if context:
            offered |= {"context": context, "page": context.new_page()}
        headers = self.code.call(offered, "page")
        if headers is not None and not isinstance(headers, Mapping):
            raise SetupError(
                f"{self.code.setting} must return None, or headers for the API, "
                f"not {type(headers).__name__}."
            )
        state: Any = context.storage_state(indexed_db=True) if context else {}
        with self.code.explaining_errors():
            credentials = Credentials(
                cookies=[*browser_cookies(self.api), *state.get("cookies", ())],
                origins=state.get("origins", []),
                headers=dict(headers or {}),
            )
        if credentials == Credentials():
            raise SetupError(
                f"{self.code.setting} left no cookie, storage or header, so nobody is signed in. "
                "End it by waiting for something that only a signed-in user sees."
            )
        return credentials


def _aborted_origins(guard: Guard) -> list[str]:
    requested = (request.origin for request in guard.take())
    origins = {str(origin) for origin in requested if not guard.policy.blocks_quietly(origin)}
    advice = "add it to `allow`, or to `block`"
    return [f"Requests to {origin} were aborted: {advice}." for origin in sorted(origins)]
