"""Finds signs, in a response that seemed to be a whole list, that the list has more pages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx

# These match the name of a field, in lower case and without punctuation.
_NEXT = re.compile(
    r"(has)?(next|more|continuation)(page|results|items)?"
    r"(url|uri|href|link|cursor|token|offset|number|marker)?"
)
_ITEM_COUNT = re.compile(r"total(count|items|elements|results|entries|records)")
_PAGE_COUNT = re.compile(r"totalpages|pagecount|numpages|lastpage")
_POSITION = re.compile(r"page|perpage|pagesize|offset|limit")
_NOT_ONWARD = re.compile(r"self|current|first|last|prev|^(href|url|uri|link|id)$")


def fields_beside(body: Any, items: str | None) -> dict[str, Any]:
    """Return the plain values outside a page's items, by their dotted paths."""
    return dict(_fields(body, "", items)) if items else {}


def _fields(value: Any, path: str, items: str) -> Iterator[tuple[str, Any]]:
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


def field_for_next_page(fields: dict[str, Any]) -> str | None:
    """Return a field that announces a next page by its name, preferring one that holds text."""
    found = [
        path
        for path, value in fields.items()
        if value and any(_NEXT.fullmatch(_plain(name)) for name in path.split("."))
    ]
    return min(found, key=lambda path: not isinstance(fields[path], str), default=None)


def field_with_another_page(fields: dict[str, Any], url: httpx.URL) -> str | None:
    """Return a field, whatever its name, that holds this list's URL with another query."""
    for path, value in fields.items():
        if isinstance(value, str) and "?" in value and not _NOT_ONWARD.search(_plain(path)):
            with suppress(httpx.InvalidURL, ValueError):
                other = url.join(value)
                if other.path == url.path and other.params != url.params and "{" not in value:
                    return path
    return None


def field_with_larger_total(fields: dict[str, Any], count: int) -> str | None:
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
