"""The client for a Product API: httpx, with typed and paged reads and a bound on answers."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, TypeVar, overload

import httpx
from pydantic import TypeAdapter

from trivet.errors import SetupError

T = TypeVar("T")
NextPage = Callable[[httpx.Response], "str | httpx.URL | None"]

MAX_RESPONSE_BYTES = 32 * 2**20
MAX_PAGES = 10_000


class _ListEndedEarly(SetupError, LookupError):
    """To the gate this means not yet, since a list can grow between its pages."""


def next_link(answer: httpx.Response) -> str | None:
    """The address that an answer's `Link` header gives as `rel="next"`, if any."""
    for link in answer.links.values():
        if "next" in link.get("rel", "").lower().split():
            return link["url"]
    return None


class Api(httpx.Client):
    """An `httpx.Client` whose `base_url` is the deployment under test."""

    def send(
        self, request: httpx.Request, *, stream: bool = False, **options: Any
    ) -> httpx.Response:
        """Send a request, and refuse an answer of more than 32 MiB unless it is streamed."""
        answer = super().send(request, stream=True, **options)
        if stream:
            return answer
        chunks = answer.iter_bytes()

        def limited_chunks() -> Iterator[bytes]:
            size = 0
            for chunk in chunks:
                self._while_reading(request, size := size + len(chunk))
                yield chunk

        # Response.read() has no limit of its own, but it reads through this method.
        vars(answer)["iter_bytes"] = limited_chunks
        with closing(answer):
            self._while_reading(request, len(answer.read()))
        del vars(answer)["iter_bytes"]
        return answer

    def _while_reading(self, request: httpx.Request, size: int) -> None:
        if size > MAX_RESPONSE_BYTES:
            raise SetupError(
                f"The answer to {request.method} {request.url.path} is larger than "
                f"{MAX_RESPONSE_BYTES >> 20} MiB. Ask for it in pages."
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
        `next_page` names the field that holds the next page's address, or is a function from
        an answer to that address. By default the `Link` header gives it.
        """
        page_of = TypeAdapter(list[model])
        found: list[Any] = []
        answer = self.get(path)
        visited = {answer.url}
        while True:
            body = answer.raise_for_status().json()
            found += page_of.validate_python(field(body, items) if items else body)
            address = field(body, next_page) if isinstance(next_page, str) else next_page(answer)
            if not address:
                if next_page is next_link:
                    _check_total(answer, path, len(found))
                return found
            url = _on_the_same_origin(answer.url, address)
            if url in visited or len(visited) >= MAX_PAGES:
                why = "lead back to one already read" if url in visited else f"pass {MAX_PAGES}"
                raise SetupError(f"The pages of {path} never end: they {why}.")
            visited.add(url)
            answer = self.get(url)


def _check_total(last: httpx.Response, path: str, count: int) -> None:
    total = last.headers.get("X-Total-Count", "")
    if total.isdecimal() and int(total) > count:
        raise _ListEndedEarly(
            f"{path} ended after {count} of its {total} items, with no Link header to the next "
            "page. Give read_all a `next_page`."
        )


def field(body: Any, path: str) -> Any:
    """The value at a dotted path in JSON, or None."""
    for name in path.split("."):
        body = body.get(name) if isinstance(body, dict) else None
    return body


def _on_the_same_origin(current: httpx.URL, address: str | httpx.URL) -> httpx.URL:
    # Behind a proxy or a port-forward, a server links to its public name. Credentials stay here.
    return current.copy_with(raw_path=current.join(address).raw_path)
