"""Notices the cookies and credential headers that browser contexts send, receive or give away."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from playwright.sync_api import APIRequestContext, BrowserContext, Error, Request, Response

from trivet.browser import patch
from trivet.browser.watched_context import WatchedContext
from trivet.redaction import credentials

_API_METHODS = ("fetch", "get", "post", "put", "patch", "delete", "head")
_SENT_BY_THE_APPLICATION = ("document", "fetch", "xhr")
_MOST_LOOK_UPS = 200


class UsedCredentials:
    """Most tests print nothing, so headers are read only when `read_headers` is called."""

    def __init__(self) -> None:
        self.values: set[str] = set()
        self._unread: list[Request | Response] = []
        self._responses: list[Response] = []

    def begin_test(self, kept: Iterable[str]) -> None:
        self.values, self._unread, self._responses = set(kept), [], []

    def watch(self, watched: WatchedContext) -> None:
        context = watched.context
        watched.recorder.on_request.append(self._on_request)
        watched.recorder.on_response.append(self._on_response)
        patch.before_calls(context, "clear_cookies", lambda **_: self.read_cookies(context))
        patch.after_calls(context, "cookies", self._add_cookies)
        patch.after_calls(context, "storage_state", self._add_storage)
        self.watch_api(context.request)

    def watch_api(self, api: APIRequestContext) -> None:
        patch.after_calls(api, "storage_state", self._add_storage)
        for name in _API_METHODS:
            patch.before_calls(api, name, self._before_api_call)

    def read_headers(self) -> None:
        unread, self._unread = self._unread, []
        for message in unread:
            self.values.update(credentials.in_headers(message.headers.items()))

    def read_cookies(self, context: BrowserContext) -> None:
        with suppress(Error):
            self._add_cookies(context.cookies())

    def read_former_cookies(self) -> None:
        """Find those that a server has since removed. It takes a round trip for each request."""
        responses, self._responses = self._responses, []
        for response in responses[-_MOST_LOOK_UPS:]:
            with suppress(Error):
                self.values.update(credentials.in_headers(response.request.all_headers().items()))

    def _on_request(self, request: Request) -> None:
        self._unread.append(request)

    def _on_response(self, response: Response) -> None:
        self._unread.append(response)
        if response.request.resource_type in _SENT_BY_THE_APPLICATION:
            self._responses.append(response)

    def _before_api_call(
        self, *_: object, headers: Mapping[str, str] | None = None, **__: object
    ) -> None:
        as_text = ((name, str(value)) for name, value in dict(headers or {}).items())
        self.values.update(credentials.in_headers(as_text))

    def _add_cookies(self, cookies: Iterable[Any]) -> None:
        self._add_storage({"cookies": cookies})

    def _add_storage(self, state: Mapping[str, Any]) -> None:
        self.values.update(credentials.in_storage_state(state))
