"""Sends a driver's requests: with the token only to the API's origin, in pages, and patiently."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from io import BytesIO
from typing import IO, Any, NamedTuple, Self
from urllib.parse import quote

import httpx

from trivet.checks.eventually import pause
from trivet.errors import ConfigError, ForgeError
from trivet.support.http_client import next_link, on_the_same_origin
from trivet.support.origins import Origin
from trivet.support.text import printable, shortened

# pytest would print these frames' arguments, which include signed URLs.
__tracebackhide__ = True

MAX_DOWNLOAD_BYTES = 2**30
_MAX_PAGES = 10_000
_MAX_REDIRECTS = 5
_MAX_REFUSALS = 5
_UNSTATED_PAUSE = 60
"""What GitHub asks for when a response names no time. It doubles on each further refusal."""
_HINTS = {
    401: "Check the token: it may be missing, mistyped or expired.",
    403: "Check the token's scopes, and its account's permissions.",
    404: "It does not exist, or the token may not see it.",
}


class _Page(NamedTuple):
    items: dict[object, Any]
    total: int
    next_link: str | None


@dataclass(frozen=True)
class Client:
    http: httpx.Client
    url: str
    """What paths are appended to."""
    headers: Mapping[str, str] = field(repr=False)
    """The credentials, and whatever else only the API may be sent."""
    rate_limit_wait: float = 300

    def under(self, path: str) -> Self:
        return replace(self, url=f"{self.url.rstrip('/')}/{path}".rstrip("/"))

    def request(
        self,
        method: str,
        path: str,
        json: object = None,
        *,
        allow: Collection[int] = (),
        **query: Any,
    ) -> httpx.Response:
        """Return a response that is 2xx or in `allow`. Raise for any other."""
        with self._exchange(method, self._url(path, query), json, allow) as response:
            response.read()
        return response

    def json(self, method: str, path: str, json: object = None, **query: Any) -> Any:
        return body_of(self.request(method, path, json, **query))

    def items(
        self, path: str, key: str | None = None, *, empty_if: int = 0, **query: Any
    ) -> Iterator[Any]:
        """Yield a paged list, reading each page when it is needed.

        `key` names the field that holds a page's items, and `empty_if` a status that means none.
        """
        first = url = self._url(path, query)
        seen: set[object] = set()
        visited: set[httpx.URL] = set()
        while url not in visited and len(visited) < _MAX_PAGES:
            visited.add(url)
            page, total, link = self._page(url, key, empty_if)
            # An item that is added between two requests pushes another onto the next page.
            new = [item for identity, item in page.items() if identity not in seen]
            seen.update(page)
            yield from new
            if link:
                url = on_the_same_origin(url, link)
            elif len(seen) >= total:
                return
            elif new:  # Gitea's lists of runs have no Link header
                url = url.copy_set_param("page", len(visited) + 1)
            elif self._page(first, key, empty_if).items.keys() - seen:
                return  # the total counted an item that was added after the first page was read
            else:
                raise ForgeError(f"{_shown(url)} ended after {len(seen)} of its {total} items.")
        raise ForgeError(f"The pages of {_shown(url)} never end.")

    def download(
        self, path: str, file: IO[bytes], *, accept: str = "*/*", **query: Any
    ) -> httpx.Response:
        url = self._url(path, query)
        size = 0
        with self._exchange("GET", url, accept=accept) as response:
            for chunk in response.iter_bytes():
                size += len(chunk)
                if size > MAX_DOWNLOAD_BYTES:
                    raise ForgeError(f"{_shown(url)} is over {MAX_DOWNLOAD_BYTES >> 20} MiB.")
                file.write(chunk)
        return response

    def text(self, path: str, **options: Any) -> str:
        content = BytesIO()
        self.download(path, content, **options)
        return content.getvalue().decode(errors="replace")

    def _page(self, url: httpx.URL, key: str | None, empty_if: int) -> _Page:
        with self._exchange("GET", url, allow=[empty_if]) as response:
            response.read()
        if response.status_code == empty_if:
            return _Page({}, 0, None)
        body = body_of(response)
        try:
            if key:
                listed, total = body[key], int(body["total_count"])
            else:
                listed, total = body, int(response.headers.get("X-Total-Count", 0))
            items = {item.get("id") or item["sha"]: item for item in listed}
        except (AttributeError, KeyError, TypeError, ValueError):
            raise _unreadable(response, "a list") from None
        return _Page(items, total, next_link(response))

    def _url(self, path: str, query: dict[str, Any]) -> httpx.URL:
        return httpx.URL(self.under(path).url, params=query or None)

    @contextmanager
    def _exchange(
        self,
        method: str,
        url: httpx.URL,
        json: object = None,
        allow: Collection[int] = (),
        accept: str = "application/json",
    ) -> Iterator[httpx.Response]:
        redirects = 0
        pauses: list[float] = []
        while True:
            headers = {"User-Agent": "trivet", "Accept": accept}
            if Origin.of(str(url)) == Origin.of(self.url):
                headers |= self.headers
            # Not `build_request`, whose cookies would also go to the host's other ports.
            request = httpx.Request(method, url, json=json, headers=headers)
            try:
                with closing(self.http.send(request, stream=True)) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
            except httpx.RequestError as error:
                reason = f"{type(error).__name__}: {error}"
                raise ForgeError(f"{method} {_shown(url)} failed. {reason}") from None
            seconds = seconds_to_wait(response, len(pauses))
            if seconds is not None:
                pauses.append(seconds)
                self._wait_for_rate_limit(request, pauses)
            elif response.status_code in allow:
                yield response
                return
            elif response.next_request and method == "GET" and redirects < _MAX_REDIRECTS:
                url = response.next_request.url
                redirects += 1
            else:
                raise refusal(response)

    def _wait_for_rate_limit(self, request: httpx.Request, pauses: list[float]) -> None:
        problem = f"{request.method} {_shown(request.url)} is rate-limited"
        if len(pauses) > _MAX_REFUSALS:
            raise ForgeError(f"{problem}, even after {_MAX_REFUSALS} pauses.")
        if sum(pauses) > self.rate_limit_wait:
            raise ForgeError(
                f"{problem} for another {pauses[-1]:.0f} s, and the setting `rate_limit_wait` "
                f"allows {self.rate_limit_wait:g} s in all."
            )
        pause(pauses[-1])


def segment(text: str) -> str:
    """Quote text as one segment of a URL's path."""
    if text in ("", ".", ".."):  # these would address something else
        raise ConfigError(f"A name, or a part of a path, on a code host cannot be {text!r}.")
    return quote(text, safe="")


def body_of(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise _unreadable(response, "JSON") from None


def refusal(response: httpx.Response) -> ForgeError:
    status = response.status_code
    lines = [
        f"{response.request.method} {_shown(response.url)} got a {status} response.",
        shortened(response.text.strip(), 500),
        _HINTS.get(status, ""),
    ]
    return ForgeError(printable("\n".join(filter(None, lines))))


def seconds_to_wait(response: httpx.Response, earlier_refusals: int = 0) -> float | None:
    """Return the pause before the request may be sent again, or None if it may not be."""
    status, headers = response.status_code, response.headers
    # After a 503, the server may have carried out a request that changes something.
    if status not in (403, 429) and (status, response.request.method) != (503, "GET"):
        return None
    # Times are on the server's clock, which may not agree with ours.
    now = _timestamp(headers.get("Date", "")) or time.time()
    retry_after = headers.get("Retry-After", "")
    if retry_after.isdecimal():
        return float(retry_after)
    moment = _timestamp(retry_after)
    if moment:
        return max(0, moment - now)
    for prefix in ("X-RateLimit", "RateLimit"):  # GitHub's, GitLab's
        reset = headers.get(f"{prefix}-Reset", "")
        if headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
            return max(0, float(reset) - now) + 1  # both times are rounded down
    if status == 429 or (status == 403 and "rate limit" in response.text.lower()):
        return _UNSTATED_PAUSE * 2.0**earlier_refusals
    return None


def _timestamp(http_date: str) -> float | None:
    with suppress(ValueError):
        return parsedate_to_datetime(http_date).timestamp()
    return None


def _unreadable(response: httpx.Response, expected: str) -> ForgeError:
    return ForgeError(
        f"The response to {response.request.method} {_shown(response.url)} is not {expected}. "
        "Check that the setting `url` is the root of the code host's API."
    )


def _shown(url: httpx.URL) -> str:
    # The query of a redirect to a log or an artifact is a signature that grants access.
    return f"{Origin.of(str(url))}{url.path}"
