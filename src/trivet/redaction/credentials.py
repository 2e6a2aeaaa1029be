"""Finds the secrets of a run, declared or not, and shares them among its workers."""

import base64
import dataclasses
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr

from trivet.config.base import SuiteBase
from trivet.errors import TrivetError
from trivet.redaction.masking import MASK, SETTING, SHORTEST, Secrets
from trivet.run.run import Run

HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")
_SHORTEST_ALONE = 8
"""A shorter value, such as `dark` or `true`, is hidden only beside its name."""
_NAME = r"authorization|cookie|apikey|[a-z]\w*(?:-\w+)+"
"""In text, a name such as `token` or `session` is more often a variable's than a header's."""
_IN_A_LOG = re.compile(rf"(?im)^(?P<lead>(?:E )?[ \t|>-]*(?P<name>{_NAME}): )(?P<value>\S.*)$")
_IN_A_DICT = re.compile(
    rf"""(?i)(?P<lead>(['"])(?P<name>{_NAME})\2(?:, \2value\2)?: ?(['"]))(?P<value>.+?)(?=\4)"""
)
_SECRET_NAME = re.compile(r"(?i)auth(?!enticate|or$)|token|jwt|api.?key|secret|session|csrf")
_CREDENTIAL_HEADER = re.compile(
    r"(?i)auth(?!or(?:ity|s)?(?![a-z]))|token|jwt|bearer|secret|session|[cx]srf|credential|signature"
    r"|passw|passphrase|assertion|cookie|oidc-data|(?:api|app|access)key|[-_](?:key|otp|pass)$"
)
_ABOUT_CREDENTIALS = re.compile(
    r"(?i)^(?::|sec-|access-control-)|-authenticate$|(?:idempotency|cache|surrogate|public)-key"
    r"|(?:sort|partition|routing)[-_]key|[-_](?:provider|result|roles?|groups|mode|source)$"
    r"|(?:auth|session)[-_]state$"
    r"|[-_](?:type|method|scheme|scopes?|status|version|required|timeout|ttl|expir\w+|email|user)$"
    r"|(?:limit|remaining|reset)-tokens$"
)
"""Headers that match `_CREDENTIAL_HEADER`, and whose values are ordinary words."""
_SESSION_COOKIE = re.compile(r"(?i)id$|sess|login|remember|pass|key|code")
_ORDINARY_TEXT = re.compile(r"[A-Z]?[a-z]{,13}|[\w.+-]+@[\w-]+\.[\w.]+|[A-Z][a-z]+/[A-Z][a-z]\D*")
"""A word, an e-mail address or a time zone."""
_TOKEN = re.compile(r"[\w.~+=-]{16,}")
_SECRET_IN_JSON = re.compile(r'(?i)(?:token|jwt|api.?key|secret|password)":\s*"([^"\\]{8,})"')
_ORDINARY_HEADERS = ("accept", "content-", "origin", "referer", "user-agent", "x-requested-with")
_JOURNAL = "secrets"


@lru_cache(maxsize=1024)
def is_credential_header(name: str) -> bool:
    """Whether a request's or a response's header of this name proves who the sender is."""
    if name.lower() in HEADERS:
        return True
    return bool(_CREDENTIAL_HEADER.search(name)) and not _ABOUT_CREDENTIALS.search(name)


def hide_headers(text: str) -> str:
    """Mask credential headers in Playwright's call logs and in printed dicts."""

    def masked(header: re.Match[str]) -> str:
        if is_credential_header(header["name"]):
            return header["lead"] + MASK
        return header[0]

    return _IN_A_DICT.sub(masked, _IN_A_LOG.sub(masked, text))


def in_log(text: str) -> Iterator[str]:
    """Yield the secrets in a call log's headers, so they can be hidden where no name shows."""
    for lead, name, value in _IN_A_LOG.findall(text):
        if "- " in lead:  # otherwise it is a line of source, such as an annotation
            yield from in_headers([(name, value)])


def in_cookie(name: str, value: str) -> Iterator[str]:
    """Hiding `accepted` everywhere would garble reports, and cost each page that shows the word."""
    may_sign_in = is_credential_header(name) or _SESSION_COOKIE.search(name)
    pair = f"{name}={value}"
    if len(value) >= _SHORTEST_ALONE and (may_sign_in or not _ORDINARY_TEXT.fullmatch(value)):
        yield value
    elif may_sign_in and len(value) >= SHORTEST:
        yield pair
    elif value and len(pair) >= SHORTEST:
        yield SETTING + pair


def in_header(name: str, value: str) -> Iterator[str]:
    match name.lower():
        case "cookie":
            for pair in value.split(";"):
                yield from in_cookie(*pair.strip().partition("=")[::2])
        case "set-cookie":
            for line in value.splitlines():
                yield from in_header("cookie", line.partition(";")[0])
        case _:
            words = value.split(maxsplit=1)  # the first may be a scheme, such as `Bearer`
            if words and len(words[-1]) >= _SHORTEST_ALONE:
                yield words[-1]
            elif name.lower() in HEADERS or len(value) >= _SHORTEST_ALONE:
                yield value


def in_context_args(args: Mapping[str, Any]) -> Iterator[str]:
    yield from in_headers((args.get("extra_http_headers") or {}).items())
    given = args.get("http_credentials") or []
    if isinstance(given, Mapping):
        given = [given]
    for basic in [*given, args.get("proxy")]:
        if isinstance(basic, Mapping) and basic.get("password") is not None:
            yield from in_basic_credentials(basic)
    for certificate in args.get("client_certificates") or ():
        yield certificate.get("passphrase") or ""
    state = args.get("storage_state")
    if isinstance(state, str | Path):
        with suppress(OSError, ValueError):  # Playwright says what is wrong with the file
            state = json.loads(Path(state).read_bytes())
    if isinstance(state, Mapping):
        yield from in_storage_state(state)


def in_storage_state(state: Mapping[str, Any]) -> Iterator[str]:
    return in_sign_in(state.get("cookies") or (), {}, state.get("origins") or ())


def in_basic_credentials(basic: Mapping[str, str]) -> Iterator[str]:
    yield basic["password"]
    yield base64.b64encode(f"{basic.get('username')}:{basic['password']}".encode()).decode()


def in_model(value: object) -> Iterator[str]:
    """Yield the text of every `SecretStr`, `SecretBytes` and `Secret`, at any depth."""
    if isinstance(value, SecretStr | SecretBytes | Secret):
        secret = value.get_secret_value()
        if isinstance(secret, bytes):
            secret = secret.decode(errors="replace")
        yield str(secret)
    elif isinstance(value, BaseModel | Mapping):
        yield from in_model(list(dict(value).values()))
    elif dataclasses.is_dataclass(value):
        yield from in_model([getattr(value, each.name) for each in dataclasses.fields(value)])
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from in_model(each)


def in_sign_in(
    cookies: Iterable[Any],
    headers: Mapping[str, str],
    origins: Iterable[Any],
    session_storage: Mapping[str, Mapping[str, str]] | None = None,
) -> Iterator[str]:
    for cookie in cookies:
        yield from in_cookie(cookie["name"], cookie["value"])
    for name, value in headers.items():
        if not name.lower().startswith(_ORDINARY_HEADERS):
            yield from in_header(name, value)
    for origin in origins:
        stored = {item["name"]: item["value"] for item in origin.get("localStorage", ())}
        yield from _in_storage(stored)
        yield from _in_storage({"": json.dumps(origin.get("indexedDB"))})
    for items in (session_storage or {}).values():
        yield from _in_storage(items)


def _in_storage(items: Mapping[str, str]) -> Iterator[str]:
    """Storage contains ordinary settings too, and hiding those would garble reports."""
    for name, value in items.items():
        if _SECRET_NAME.search(name):
            yield from in_cookie(name, value)
        yield from _SECRET_IN_JSON.findall(value)
        yield from (token for token in _TOKEN.findall(value) if re.search(r"\d", token))


def in_headers(headers: Iterable[tuple[str, str]]) -> Iterator[str]:
    for name, value in headers:
        if is_credential_header(name):
            yield from in_header(name, value)


def add_secrets(run: Run, *values: str) -> None:
    """Make values secret for every worker of the run."""
    new = {value for value in values if len(value) >= SHORTEST} - declared(run)
    if new:
        run.journal(_JOURNAL).append({"values": sorted(new)})


def declared(run: Run) -> set[str]:
    return {value for entry in run.journal(_JOURNAL).read() for value in entry["values"]}


def secrets_of(run: Run) -> Secrets:
    return Secrets(declared(run))


def client_hooks(run: Run) -> dict[str, list[Callable[[Any], None]]]:
    """Return httpx event hooks that declare the credentials which a client sends and receives."""
    seen: set[str] = set()

    def declare_from(message: Any) -> None:
        new = set(in_headers(message.headers.multi_items())) - seen
        if new:
            seen.update(new)
            add_secrets(run, *new)

    return {"request": [declare_from], "response": [declare_from]}


@contextmanager
def redacted_run(suite: SuiteBase) -> Iterator[tuple[Run, Callable[[str], str]]]:
    """Yield a run and a function that hides its secrets. Output and errors go through it too."""
    known = Secrets(suite.secret_values())

    def hide(text: str) -> str:
        known.add(declared(run))
        return known.hide(hide_headers(text))

    def filtered(write: Callable[[str], int]) -> Callable[[str], int]:
        return lambda text: write(hide(text))

    try:
        with Run.begin(suite.root) as run, ExitStack() as stack:
            # Read the secrets before the work folder is deleted, for a `stop` command's error.
            stack.callback(hide, "")
            for stream in (sys.stdout, sys.stderr):
                stack.callback(setattr, stream, "write", stream.write)
                stream.write = filtered(stream.write)  # type: ignore[method-assign]
            yield run, hide
    except TrivetError as error:
        error.args = (known.hide(hide_headers(str(error))),)
        raise
