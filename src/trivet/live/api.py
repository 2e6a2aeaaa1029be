"""An httpx client for the Product API, with typed and paged reads and a limit on response size."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any, TypeVar, overload

import httpx
from pydantic import TypeAdapter

from trivet.errors import ConfigError, SetupError
from trivet.link_header import next_link as next_link
from trivet.live import unread_pages

T = TypeVar("T")
NextPage = Callable[[httpx.Response], "str | httpx.URL | None"]

MAX_RESPONSE_BYTES = 32 * 2**20
MAX_PAGES = 10_000


class _ListEndedEarly(SetupError, LookupError):
    """A LookupError, so that the readiness gate retries: a list can grow while it is read."""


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
                if len(visited) == 1 and (next_page is next_link or isinstance(next_page, str)):
                    fields = unread_pages.fields_beside(body, items)
                    _check_only_page(response, fields, path, next_page, len(found))
                elif next_page is next_link:
                    _check_total(response, path, len(found))
                return found
            if not isinstance(link, str | httpx.URL):
                raise ConfigError(
                    f"read_all: `next_page` gave {link!r} for {path}, which is not a URL. Pass a "
                    "function that takes the response and returns the next page's URL."
                )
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


def _check_only_page(
    response: httpx.Response, fields: dict[str, Any], path: str, next_page: object, count: int
) -> None:
    """A last page may leave `next_page` out, so only a sign of more pages makes that an error."""
    if not isinstance(next_page, str):
        cause = f"{path} has no Link header to a next page"
    elif next_page not in fields:
        cause = f"{path} has no field '{next_page}'"
    elif "next" in next_page.lower():
        return  # the server itself says that there is no next page
    else:
        cause = f"{path} has nothing in '{next_page}'"
    fix = "Correct `next_page`, or pass `next_page=lambda response: None` to read only one page."
    sign = unread_pages.field_for_next_page(fields)
    if isinstance(next_page, str):
        sign = sign or unread_pages.field_with_another_page(fields, response.url)
        if not sign and next_link(response):
            raise ConfigError(f"read_all: {cause}, but it has a Link header. Omit `next_page`.")
    if sign:
        raise ConfigError(f"read_all: {cause}, but '{sign}' shows that there are more pages. {fix}")
    _check_total(response, path, count)
    if sign := unread_pages.field_with_larger_total(fields, count):
        total = f"'{sign}' is {fields[sign]}, and one page of {count} items was read"
        raise _ListEndedEarly(f"read_all: {cause}, but {total}. {fix}")


def field(body: Any, path: str) -> Any:
    """Return the value at a dotted path in JSON, or None."""
    if not isinstance(body, dict):
        return None
    if path in body:  # a name may have dots of its own, as `@odata.nextLink` does
        return body[path]
    name, dot, rest = path.partition(".")
    return field(body.get(name), rest) if dot else None


def _on_the_same_origin(current: httpx.URL, link: str | httpx.URL) -> httpx.URL:
    # A server behind a proxy links to its public name, which must not receive our credentials.
    return current.copy_with(raw_path=current.join(link).raw_path)
