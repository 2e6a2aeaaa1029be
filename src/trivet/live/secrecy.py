"""Finding the secrets that a live suite comes by, and hiding them in a command's output."""

from __future__ import annotations

import dataclasses
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr

from trivet.browser.credentials import HEADERS, hide_headers, in_cookie, in_header
from trivet.config.base import SuiteBase
from trivet.errors import TrivetError
from trivet.run.run import Run
from trivet.run.secrets import Secrets, declare, declared

if TYPE_CHECKING:
    import httpx

    from trivet.live.credentials import Credentials

_TELLING_NAME = re.compile(r"(?i)auth(?!enticate|or$)|token|jwt|api.?key|secret|session|csrf")
_TOKEN = re.compile(r"[\w.~+=-]{16,}")
_ORDINARY_HEADERS = ("accept", "content-", "user-agent")


def in_model(value: object) -> Iterator[str]:
    """The text of every `SecretStr` and its kin, however deeply it lies."""
    if isinstance(value, SecretStr | SecretBytes | Secret):
        secret = value.get_secret_value()
        yield secret.decode(errors="replace") if isinstance(secret, bytes) else str(secret)
    elif isinstance(value, BaseModel | Mapping):
        yield from in_model(list(dict(value).values()))
    elif dataclasses.is_dataclass(value):
        yield from in_model([getattr(value, each.name) for each in dataclasses.fields(value)])
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from in_model(each)


def in_credentials(credentials: Credentials) -> Iterator[str]:
    for cookie in credentials.cookies:
        yield from in_cookie(cookie["name"], cookie["value"])
    for name, value in credentials.headers.items():
        if not name.lower().startswith(_ORDINARY_HEADERS):
            yield from _in_secret_header(name, value)
    for origin in credentials.origins:
        # Storage holds settings too, and hiding those would garble reports.
        stored = {item["name"]: item["value"] for item in origin.get("localStorage", ())}
        for name in filter(_TELLING_NAME.search, stored):
            yield from in_cookie(name, stored[name])
        for text in [*stored.values(), json.dumps(origin.get("indexedDB"))]:
            yield from (token for token in _TOKEN.findall(text) if re.search(r"\d", token))


def in_headers(headers: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in headers:
        if name.lower() in HEADERS or _TELLING_NAME.search(name):
            yield from _in_secret_header(name, value)


def _in_secret_header(name: str, value: str) -> Iterator[str]:
    return in_header(name, value) if name.lower() in HEADERS else in_cookie(name, value)


def client_hooks(run: Run) -> dict[str, list[Callable[[Any], None]]]:
    """httpx event hooks that declare the credentials which a client sends and receives."""
    seen: set[str] = set()

    def note(message: httpx.Request | httpx.Response) -> None:
        if fresh := set(in_headers(message.headers.multi_items())) - seen:
            seen.update(fresh)
            declare(run, *fresh)

    return {"request": [note], "response": [note]}


@contextmanager
def discreet_run(suite: SuiteBase) -> Iterator[tuple[Run, Callable[[str], str]]]:
    """A run for a command, and its scrubber, which is applied to all that it prints or raises."""
    known = Secrets(suite.secret_values())

    def hide(text: str) -> str:
        known.add(declared(run))
        return known.hide(hide_headers(text))

    def filtered(write: Callable[[str], int]) -> Callable[[str], int]:
        return lambda text: write(hide(text))

    try:
        with Run.begin(suite.root) as run, ExitStack() as stack:
            # The run's list goes with its work folder, before a `stop` command's error is shown.
            stack.callback(hide, "")
            for stream in (sys.stdout, sys.stderr):
                stack.callback(setattr, stream, "write", stream.write)
                stream.write = filtered(stream.write)  # type: ignore[method-assign]
            yield run, hide
    except TrivetError as error:
        error.args = (known.hide(hide_headers(str(error))),)
        raise
