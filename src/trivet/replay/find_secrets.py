"""Finds the credentials in an exchange that nobody declared, by their names and their looks."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from trivet.redaction.credentials import in_header, is_credential_header
from trivet.redaction.masking import SETTING, SHORTEST
from trivet.redaction.spellings import Spelling
from trivet.replay.exchange import PLACEHOLDER, Exchange, Message, as_text

_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|\bpass|pwd)(?:\d|.?confirm\w*)?"
_SECRET = (
    rf"{_PASSWORD}|token|jwt|secret|[cx]srf|credential|\botp|authorization|signature"
    r"|(?:api|access|private|secret|session).?key|session.?id"
)
_SECRET_AFTER_SIGN_IN = r"\b(?:access|refresh|key|session|sid|auth|bearer|ticket|code)"
_PLACES = (
    r"""NAME\\?["']?\s*[:=]\s*(?P<quote>\\?["'])(?:Bearer )?(?P<value>.*?)(?<!\\)(?P=quote)""",
    r"""NAME(?:\]|%5D)?=(?P<value>[^&\s"'<>#;\\]+)""",
    r"""NAME\]?"\r\n\r\n(?P<value>[^\r]*)""",
    r"""NAME>(?P<value>[^<>]*)</""",
    r"""NAME["'][^<>{}]{0,80}?\s(?:value|content)=["'](?P<value>[^"']*)""",
    r"""(?:value|content)=["'](?P<value>[^"']*)["'][^<>]{0,80}?\sname=["'][\w-]*?NAME["']""",
)
"""Where a named value stands in JSON or code, a form or query, a multipart form, XML and HTML."""
_ANY_NAME = re.compile(_SECRET, re.I)
_PASSWORD_IN_A_URL = re.compile(r"""//[^\s/:@"'<>]*:([^\s/@"'<>]+)@""")
JWT = re.compile(r"(?P<head>eyJ[\w-]{1,4000}+\.)(?P<claims>e[wy][\w-]++)\.[\w-]*", re.ASCII)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.~+=:-]{8,}|[\w+/=%-]{20,}")


def _patterns(names: str) -> list[re.Pattern[str]]:
    return [re.compile(place.replace("NAME", f"(?P<name>{names})"), re.I) for place in _PLACES]


_FIELDS, _AFTER_SIGN_IN = _patterns(_SECRET), _patterns(f"{_SECRET}|{_SECRET_AFTER_SIGN_IN}")


def field_patterns(text: str) -> list[re.Pattern[str]]:
    """Return the patterns that may find a secret's `name` and `value` in the text."""
    return _FIELDS if _ANY_NAME.search(text) else []


def from_base64(text: str) -> str:
    with suppress(ValueError):
        return as_text(base64.urlsafe_b64decode(f"{text}=="))
    return ""


def is_data(response: Message) -> bool:
    """In a script or an image, what looks like a secret's field is something else."""
    return not re.search("script|css|image|font|audio|video", response.header("content-type"))


def is_secret(field: re.Match[str], is_request: bool) -> bool:
    """Tell a secret from a label, a link or a word, as in `"forgot_password": "Forgot it?"`."""
    value, is_password = field["value"], _is_password(field)
    if not value or PLACEHOLDER in value:
        return False
    if is_password and is_request:
        return True
    is_word = value.isalpha() and (is_password or len(value) < 12)
    is_too_short = len(value) < SHORTEST and not is_request
    return not (is_word or is_too_short or " " in value or re.match(r"https?:|/[a-z/_-]*$", value))


def is_secret_cookie(name: str, value: str, attributes: str) -> bool:
    """Whether it is more than a setting or a flag for scripts, such as `signed_in=yes`."""
    if "httponly" in attributes.lower():
        return True
    if re.fullmatch(r"(?i)true|false|yes|no|\d", value):
        return False
    has_a_secrets_name = is_credential_header(name) or re.search(r"(?i)sess|sid$", name)
    return bool(has_a_secrets_name) or not re.fullmatch(r"[A-Za-z_-]{0,7}", value)


def secrets_in(exchange: Exchange) -> Iterator[tuple[str, str]]:
    """Yield the name and the value of each secret."""
    sent = [exchange.url, exchange.request.body]
    received = exchange.response.texts if is_data(exchange.response) else []
    fields = [one for text in sent for each in field_patterns(text) for one in each.finditer(text)]
    is_sign_in = any(map(_is_password, fields))
    fields = [field for field in fields if is_secret(field, is_request=True)]
    tokens = [token for text in (*sent, *exchange.response.texts) for token in JWT.finditer(text)]
    for text in (*received, *(from_base64(token["claims"]) for token in tokens)):
        for pattern in _AFTER_SIGN_IN if is_sign_in else field_patterns(text):
            fields += (one for one in pattern.finditer(text) if is_secret(one, is_request=False))
    found = [(field["name"], field["value"].replace(r"\/", "/")) for field in fields]
    for text in (*sent, *received):
        found += (("password", value) for value in _PASSWORD_IN_A_URL.findall(text))
    if is_sign_in and _RANDOM.fullmatch(exchange.response.body.strip('"\r\n')):
        found.append(("token", exchange.response.body.strip('"\r\n')))
    found += (("jwt", token[0]) for token in tokens)
    for name, value in (*found, *_in_headers(exchange)):
        if not _ANY_NAME.fullmatch(value):  # the password "password" is also a name
            yield name, _decoded(value)


def _decoded(value: str) -> str:
    """Undo a URL's escapes, unless they only look like those, as in the password `50%41`."""
    decoded = unquote(value, errors="surrogateescape")
    if decoded != value and Spelling(decoded).replace(value, ""):
        return value
    return decoded


def _is_password(field: re.Match[str]) -> bool:
    return field["name"].lower().startswith(("pass", "pwd"))


def _in_headers(exchange: Exchange) -> Iterator[tuple[str, str]]:
    for name, value in (*exchange.request.headers, *exchange.response.headers):
        if name in ("cookie", "set-cookie"):  # some hold a setting, which a body may have too
            is_private = "httponly" in value.lower()
            for content in in_header(name, value):
                one = content.removeprefix(SETTING).strip('"')
                if _RANDOM.fullmatch(one) or (is_private and one in value.partition("=")[2]):
                    yield "cookie", one
        elif is_credential_header(name) and value.strip():
            yield name, value.split()[-1]
            if value.startswith("Basic "):
                yield "password", from_base64(value.split()[-1]).partition(":")[2]
