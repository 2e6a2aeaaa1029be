"""An httpx client for the Product API, with typed and paged reads and a limit on response size."""

from collections.abc import Callable, Iterator
from contextlib import closing
from difflib import get_close_matches
from typing import Any, TypeVar, overload

import httpx
from pydantic import TypeAdapter

from trivet.errors import ConfigError, SetupError

T = TypeVar("T")
NextPage = Callable[[httpx.Response], "str | httpx.URL | None"]

MAX_RESPONSE_BYTES = 32 * 2**20
MAX_PAGES = 10_000


class _ListEndedEarly(SetupError, LookupError):
    """A LookupError, so that the readiness gate retries: a list can grow while it is read."""


def next_link(answer: httpx.Response) -> str | None:
    """Return the URL that a response's `Link` header gives as `rel="next"`, if any."""
    for link in answer.links.values():
        if "next" in link.get("rel", "").lower().split():
            return link["url"]
    return None


class Api(httpx.Client):
    """An `httpx.Client` whose `base_url` is the deployment under test."""

    def send(
        self, request: httpx.Request, *, stream: bool = False, **options: Any
    ) -> httpx.Response:
        """Send a request, and refuse a response of more than 32 MiB unless it is streamed."""
        response = super().send(request, stream=True, **options)
        if stream:
            return response
        chunks = response.iter_bytes()

        def limited_chunks() -> Iterator[bytes]:
            size = 0
            for chunk in chunks:
                self._check_while_reading(request, size := size + len(chunk))
                yield chunk

        # Response.read() has no limit of its own, but it reads through this method.
        vars(response)["iter_bytes"] = limited_chunks
        with closing(response):
            self._check_while_reading(request, len(response.read()))
        del vars(response)["iter_bytes"]
        return response

    def _check_while_reading(self, request: httpx.Request, size: int) -> None:
        if size > MAX_RESPONSE_BYTES:
            raise SetupError(
                f"The response to {request.method} {request.url.path} is larger than "
                f"{MAX_RESPONSE_BYTES >> 20} MiB. Request it in pages."
            )

    @overload
    def read(self, path: str) -> Any: ...
    @overload
    def read(self, path: str, model: type[T]) -> T: ...
    def read(self, path: str, model: Any = Any) -> Any:
        """GET `path` and return its JSON, validated as `model`. Anything but 2xx raises."""
        return TypeAdapter(model).validate_python(self.get(path).raise_for_status().json())

    @overload
    def read_all(
        self, path: str, *, items: str | None = ..., next_page: str | NextPage = ...
    ) -> list[Any]: ...
    @overload
    def read_all(
        self, path: str, model: type[T], *, items: str | None = ..., next_page: str | NextPage = ...
    ) -> list[T]: ...
    def read_all(
        self,
        path: str,
        model: Any = Any,
        *,
        items: str | None = None,
        next_page: str | NextPage = next_link,
    ) -> list[Any]:
        """Read a paged list to its end, validating each item as `model`.

        `items` names the field that holds a page's items, unless the page is itself a list.
        `next_page` names the field that holds the next page's URL, or is a function from
        a response to that URL. By default the `Link` header gives it.
        """
        page_of = TypeAdapter(list[model])
        found: list[Any] = []
        response = self.get(path)
        visited = {response.url}
        while True:
            body = response.raise_for_status().json()
            found += page_of.validate_python(field(body, items) if items else body)
            link = field(body, next_page) if isinstance(next_page, str) else next_page(response)
            if not link:
                if next_page is next_link:
                    _check_total(response, path, len(found))
                elif isinstance(next_page, str) and len(visited) == 1:
                    _check_spelling(body, path, next_page)
                return found
            url = _on_the_same_origin(response.url, link)
            if url in visited or len(visited) >= MAX_PAGES:
                why = "lead back to one already read" if url in visited else f"pass {MAX_PAGES}"
                raise SetupError(f"The pages of {path} never end: they {why}.")
            visited.add(url)
            response = self.get(url)


def _check_total(last: httpx.Response, path: str, count: int) -> None:
    total = last.headers.get("X-Total-Count", "")
    if total.isdecimal() and int(total) > count:
        raise _ListEndedEarly(
            f"{path} ended after {count} of its {total} items, with no Link header to the next "
            "page. Give read_all a `next_page`."
        )


def _check_spelling(body: Any, path: str, next_page: str) -> None:
    """A last page may leave the field out, so it is an error only if a similar one has a URL."""
    names = []
    for name in next_page.split("."):
        keys = {key.casefold(): key for key in body} if isinstance(body, dict) else {}
        if not (close := get_close_matches(name.casefold(), keys, n=1, cutoff=0.8)):
            return
        names.append(keys[close[0]])
        body = body[names[-1]]
    if body and isinstance(body, str):
        raise ConfigError(
            f"read_all: {path} has no field '{next_page}'. Did you mean '{'.'.join(names)}'?"
        )


def field(body: Any, path: str) -> Any:
    """Return the value at a dotted path in JSON, or None."""
    for name in path.split("."):
        body = body.get(name) if isinstance(body, dict) else None
    return body


def _on_the_same_origin(current: httpx.URL, link: str | httpx.URL) -> httpx.URL:
    # A server behind a proxy links to its public name, which must not receive our credentials.
    return current.copy_with(raw_path=current.join(link).raw_path)
