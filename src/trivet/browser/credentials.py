"""The cookies and authorization headers of a context, which are secret without being declared."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from trivet.run.secrets import MASK

HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")
_SHORTEST_ALONE = 8
"""A shorter value, such as `dark` or `true`, is hidden only beside its name."""
_NAME = "(?:proxy-)?authorization|(?:set-)?cookie"
_IN_A_LOG = re.compile(rf"(?im)^((?:E )?[\s|>-]*({_NAME}): )(\S.*)$")
_IN_A_DICT = re.compile(rf"""(?i)((['"])(?:{_NAME})\2(?:, 'value')?: (['"])).+?(?=\3)""")


def hide_headers(text: str) -> str:
    """Mask such headers by their names, as Playwright's call logs and Python's dicts show them."""
    return _IN_A_DICT.sub(rf"\1{MASK}", _IN_A_LOG.sub(rf"\1{MASK}", text))


def in_log(text: str) -> Iterator[str]:
    """A call log has each header whole, where a traceback's arguments may have lost its name."""
    for lead, name, value in _IN_A_LOG.findall(text):
        if "- " in lead:  # or it is a line of source, such as an annotation
            yield from in_header(name, value)


def in_cookie(name: str, value: str) -> Iterator[str]:
    if len(value) >= _SHORTEST_ALONE:
        yield value
    elif value:
        yield f"{name}={value}"


def in_header(name: str, value: str) -> Iterator[str]:
    match name.lower():
        case "authorization" | "proxy-authorization":
            token = value.split(maxsplit=1)[-1] if value.strip() else ""
            yield token if len(token) >= _SHORTEST_ALONE else value
        case "cookie":
            for pair in value.split(";"):
                yield from in_cookie(*pair.strip().partition("=")[::2])
        case "set-cookie":
            for line in value.splitlines():
                yield from in_header("cookie", line.partition(";")[0])


def in_context_args(args: Mapping[str, Any]) -> Iterator[str]:
    for name, value in (args.get("extra_http_headers") or {}).items():
        yield from in_header(name, value)
    if basic := args.get("http_credentials"):
        yield from in_basic_credentials(basic)


def in_basic_credentials(basic: Mapping[str, str]) -> Iterator[str]:
    yield basic["password"]
    yield base64.b64encode(f"{basic['username']}:{basic['password']}".encode()).decode()
