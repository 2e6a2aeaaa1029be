"""A request with its response, and the rules by which two requests are the same."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from trivet.config.replay import ReplaySettings, split_glob
from trivet.support.origins import Origin, decoded_path
from trivet.support.text import shortened

SUITE = "http://suite.invalid"
"""What a recording has in place of the suite's origin, whose port changes."""
PLACEHOLDER = "trivet-secret"
_CLAIMS_OF_A_JWT = re.compile(rf"eyJ[\w-]+\.[\w-]+\.(?={PLACEHOLDER})")
_GRAPHQL_QUERY = re.compile(r"(?s)(?!.*\bmutation\b)\s*(query\b|fragment\b|\{).*\}\s*")

Values = dict[str, str]
"""The parts of a message by name, such as `body.items[0].name`."""
Key = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Message:
    headers: tuple[tuple[str, str], ...] = ()
    """The names are in lower case."""
    body: str = ""
    """Bytes that are not UTF-8 are held as lone surrogates, so that nothing is lost."""

    @property
    def texts(self) -> list[str]:
        return [self.body, *(value for _, value in self.headers)]

    def header(self, name: str) -> str:
        return dict(self.headers).get(name, "")

    def changed(self, change: Callable[[str], str]) -> "Message":
        headers = tuple((name, change(value)) for name, value in self.headers)
        return Message(headers, change(self.body))


@dataclass(frozen=True)
class Exchange:
    method: str
    url: str
    request: Message = Message()
    status: int = 0
    """0 if there is no response, as for a long poll that outlasted its test."""
    response: Message = Message()
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    is_late: bool = False
    """Whether it came after the test's body, as a closing page's does. It need not come again."""

    def changed(self, change: Callable[[str], str]) -> "Exchange":
        request, response = self.request.changed(change), self.response.changed(change)
        return replace(self, url=change(self.url), request=request, response=response)

    def __str__(self) -> str:
        return f"{self.method} {shortened(self.url.removeprefix(SUITE), 200)}"


def as_text(body: bytes) -> str:
    return body.decode(errors="surrogateescape")


def as_bytes(body: str) -> bytes:
    return body.encode(errors="surrogateescape")


def moving(old: str, new: str) -> Callable[[str], str]:
    """Return a function that replaces one origin with another, also in queries and in JSON."""
    pairs = {
        old: new,
        quote(old, safe=""): quote(new, safe=""),
        old.replace("/", r"\/"): new.replace("/", r"\/"),
    }
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, pairs))})(?![\w-]|\.\w|:\d)")
    return lambda text: pattern.sub(lambda found: pairs[found[0]], text)


def as_json(text: str) -> Any:
    """Return the object or array in `text`, or None. Pages often send one as text/plain."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text.removeprefix("\ufeff"), parse_float=Decimal)
        if isinstance(value, dict | list):
            return value
    return None


class Globs:
    def __init__(self, globs: Iterable[str]) -> None:
        self._globs = list(map(split_glob, globs))
        self.origins = [pattern for pattern, _ in self._globs if pattern]

    def match(self, url: str) -> bool:
        origin, path = Origin.of(url), decoded_path(url)
        for pattern, glob in self._globs:
            is_there = url.startswith(f"{SUITE}/")
            if pattern:
                is_there = bool(origin and pattern.matches(origin))
            if is_there and fnmatchcase(path, unquote(glob)):
                return True
        return False


class Matching:
    """Applies `replay.ignore` and `replay.reads`."""

    def __init__(self, settings: ReplaySettings) -> None:
        self._ignored = settings.ignore
        self._endings = tuple(f".{name.casefold()}" for name in settings.ignore)
        self._reads = Globs(settings.reads)

    def is_write(self, exchange: Exchange) -> bool:
        if exchange.method in ("GET", "HEAD", "OPTIONS") or self._reads.match(exchange.url):
            return False
        body = as_json(exchange.request.body)
        return not (isinstance(body, dict) and _GRAPHQL_QUERY.fullmatch(str(body.get("query"))))

    def is_ignored(self, name: str) -> bool:
        return re.sub(r"\[\d*\]", "", name).casefold().endswith(self._endings)

    def key(self, exchange: Exchange) -> Key:
        return frozenset(self.of_request(exchange).items())

    def of_request(self, exchange: Exchange) -> Values:
        url = urlsplit(exchange.url)
        path = next((glob for glob in self._ignored if fnmatchcase(url.path, glob)), url.path)
        place = f"{url.scheme}://{url.netloc}{path}".removeprefix(SUITE)
        parts = {"query": _form(url.query), "body": _body(exchange.request)}
        return {"method": exchange.method, "path": place, **self._values(parts)}

    def of_response(self, exchange: Exchange) -> Values:
        headers: dict[str, list[str]] = {}
        for name, value in exchange.response.headers:
            if name not in ("etag", "last-modified"):  # they follow from the body
                headers.setdefault(name, []).append(value)
        parts = {"headers": headers, "body": _body(exchange.response)}
        return {"status": str(exchange.status), **self._values(parts)}

    def _values(self, parts: dict[str, Any]) -> Values:
        present = (name for name, part in parts.items() if part)
        return dict(leaf for name in present for leaf in self._leaves(name, parts[name]))

    def _leaves(self, name: str, value: Any) -> Iterator[tuple[str, str]]:
        if self.is_ignored(name):
            return
        if isinstance(value, dict) and value:
            for key, child in value.items():
                yield from self._leaves(f"{name}.{key}", child)
        elif isinstance(value, list) and value:
            for index, child in enumerate(value):
                yield from self._leaves(f"{name}[{index}]", child)
        elif isinstance(value, Decimal):
            yield name, re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", str(value))
        else:
            yield name, _CLAIMS_OF_A_JWT.sub("", repr(value))


def _body(message: Message) -> Any:
    kind, parsed = message.header("content-type"), as_json(message.body)
    boundary = re.search(r'(?i)^multipart/.*boundary="?([^";]+)', kind)
    if parsed:
        return parsed
    if boundary:
        parts = (part.partition("\r\n\r\n") for part in message.body.split(f"--{boundary[1]}"))
        fields: dict[str, list[str]] = {}
        for head, _, content in parts:
            for name, rest in re.findall(r'(?s)[; ]name="([^"]*)"(.*)', head):
                fields.setdefault(name, []).append(f"{rest} {content}".lstrip("; ")[:-2])
        return _by_value(fields)
    if "x-www-form-urlencoded" in kind.lower():
        return _form(message.body)
    return message.body


def _form(text: str) -> dict[str, Any]:
    return _by_value(parse_qs(text, keep_blank_values=True, errors="surrogateescape"))


def _by_value(fields: dict[str, list[str]]) -> dict[str, Any]:
    values: dict[str, Any] = dict(fields)
    for name, texts in fields.items():
        if len(texts) == 1:
            values[name] = as_json(texts[0]) or texts[0]
    return values
