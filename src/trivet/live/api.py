"""An httpx client for the Product API, with typed and paged reads and a limit on response size."""

import html
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any, TypeVar, overload

import httpx
from pydantic import TypeAdapter

from trivet.errors import ConfigError, SetupError
from trivet.support.http_client import next_link, on_the_same_origin
from trivet.support.text import printable, shortened

# These match the name of a field, in lower case and without punctuation.
_NEXT = re.compile(
    r"(has)?(next|more|continuation)(page|results|items)?"
    r"(url|uri|href|link|cursor|token|offset|number|marker)?"
)
_ITEM_COUNT = re.compile(r"total(count|items|elements|results|entries|records)")
_PAGE_COUNT = re.compile(r"totalpages|pagecount|numpages|lastpage")
_POSITION = re.compile(r"page|perpage|pagesize|offset|limit")
_NOT_ONWARD = re.compile(r"self|current|first|last|prev|^(href|url|uri|link|id)$")
_MARKUP = re.compile(r"(?is)<(style|script)\b.*?(</\1>|$)|<[^<>]*>")

T = TypeVar("T")
NextPage = Callable[[httpx.Response], "str | httpx.URL | None"]

MAX_RESPONSE_BYTES = 32 * 2**20
MAX_PAGES = 10_000


class _ListEndedEarly(SetupError, LookupError):
    """A LookupError, so that the readiness gate retries: a list can grow while it is read."""


class _FailedResponse(httpx.Response):
    """Shows the start of its body when it raises, and when pytest explains an assertion."""

    def __repr__(self) -> str:
        return f"{super().__repr__().removesuffix('>')} {self._start_of_body(150)!r}>"

    def raise_for_status(self) -> httpx.Response:
        __tracebackhide__ = True
        try:
            return super().raise_for_status()
        except httpx.HTTPStatusError as error:
            headline = str(error).partition("\n")[0]
            error.args = (f"{headline}\nThe response's body: {self._start_of_body(500)}",)
            raise

    def _start_of_body(self, length: int) -> str:
        text = self.text[:100_000]
        if "html" in self.headers.get("Content-Type", "").lower():
            text = html.unescape(_MARKUP.sub(" ", text))
        return printable(shortened(" ".join(text.split()), length)) or "(empty)"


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
                size += len(chunk)
                self._check_while_reading(request, size)
                yield chunk

        # Response.read() has no limit of its own, but it reads through this method.
        vars(response)["iter_bytes"] = limited_chunks
        with closing(response):
            self._check_while_reading(request, len(response.read()))
        del vars(response)["iter_bytes"]
        if response.is_error:
            response.__class__ = _FailedResponse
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
            if isinstance(next_page, str):
                link = field(body, next_page)
            else:
                link = next_page(response)
            if not link:
                if len(visited) == 1 and (next_page is next_link or isinstance(next_page, str)):
                    fields = dict(_fields(body, "", items or ""))
                    _check_only_page(response, fields, path, next_page, len(found))
                elif next_page is next_link:
                    _check_total(response, path, len(found))
                return found
            if not isinstance(link, str | httpx.URL):
                raise ConfigError(
                    f"read_all: `next_page` gave {link!r} for {path}, which is not a URL. Pass a "
                    "function that takes the response and returns the next page's URL."
                )
            url = on_the_same_origin(response.url, link)
            if url in visited:
                raise SetupError(
                    f"The pages of {path} never end: they lead back to one already read."
                )
            if len(visited) >= MAX_PAGES:
                raise SetupError(f"The pages of {path} never end: they pass {MAX_PAGES}.")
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
    sign = _field_for_next_page(fields)
    if isinstance(next_page, str):
        sign = sign or _field_with_another_page(fields, response.url)
        if not sign and next_link(response):
            raise ConfigError(f"read_all: {cause}, but it has a Link header. Omit `next_page`.")
    if sign:
        raise ConfigError(f"read_all: {cause}, but '{sign}' shows that there are more pages. {fix}")
    _check_total(response, path, count)
    sign = _field_with_larger_total(fields, count)
    if sign:
        total = f"'{sign}' is {fields[sign]}, and one page of {count} items was read"
        raise _ListEndedEarly(f"read_all: {cause}, but {total}. {fix}")


def _fields(value: Any, path: str, items: str) -> Iterator[tuple[str, Any]]:
    """Yield the plain values outside a page's items, with their dotted paths."""
    if path == items:
        return
    if isinstance(value, list):  # some APIs list their links as {"rel": "next", "href": …}
        value = {link["rel"]: link.get("href") for link in value if _is_link(link)}
    if not isinstance(value, dict):
        yield path, value
        return
    for name, inner in value.items():
        yield from _fields(inner, f"{path}.{name}" if path else name, items)


def _is_link(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("rel"), str)


def _field_for_next_page(fields: dict[str, Any]) -> str | None:
    """Return a field that announces a next page by its name, preferring one that holds text."""
    found = [
        path
        for path, value in fields.items()
        if value and any(_NEXT.fullmatch(_plain(name)) for name in path.split("."))
    ]
    return min(found, key=lambda path: not isinstance(fields[path], str), default=None)


def _field_with_another_page(fields: dict[str, Any], url: httpx.URL) -> str | None:
    """Return a field, whatever its name, that holds this list's URL with another query."""
    for path, value in fields.items():
        if isinstance(value, str) and "?" in value and not _NOT_ONWARD.search(_plain(path)):
            with suppress(httpx.InvalidURL, ValueError):
                other = url.join(value)
                if other.path == url.path and other.params != url.params and "{" not in value:
                    return path
    return None


def _field_with_larger_total(fields: dict[str, Any], count: int) -> str | None:
    """Return a field that counts more than one page, or more than `count` items."""
    names = {path: _plain(path.rpartition(".")[2]) for path in fields}
    # Without a page number or an offset beside it, `total` may well be a price.
    is_paged = any(map(_POSITION.fullmatch, names.values()))
    for path, name in names.items():
        counts_items = _ITEM_COUNT.fullmatch(name) or (is_paged and name in ("total", "count"))
        counts_pages = _PAGE_COUNT.fullmatch(name) or (is_paged and name == "pages")
        value = fields[path] if isinstance(fields[path], int) else 0
        if (counts_items and value > count) or (counts_pages and value > 1):
            return path
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def field(body: Any, path: str) -> Any:
    """Return the value at a dotted path in JSON, or None."""
    if not isinstance(body, dict):
        return None
    if path in body:  # a name may have dots of its own, as `@odata.nextLink` does
        return body[path]
    if "." not in path:
        return None
    name, rest = path.split(".", 1)
    return field(body.get(name), rest)
