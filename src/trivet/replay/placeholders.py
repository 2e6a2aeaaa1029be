"""Takes ports and secrets out of exchanges, and leaves text with which the page still works.

A secret that the back end issued gets a name of its own, which the page sends back in a replay.
One that the page or the test supplied is masked alike in the recording and in a replayed request.
"""

import html
import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote, quote_plus, unquote

from trivet.redaction.credentials import in_header, is_credential_header
from trivet.redaction.masking import SHORTEST, Secrets
from trivet.replay.exchange import PLACEHOLDER, Exchange, Message, as_bytes

_SHORTEST_ALONE = 8
"""A shorter secret is replaced only beside its name, since other text may contain it."""
_SECRET = (
    r"(?:pass(?:word|wd|phrase)|pwd)(?:\d|.?confirm\w*)?|token|jwt|secret|[cx]srf|credential|\botp"
    r"|authorization|signature|(?:api|access|private|secret|session).?key|session.?id"
)
_SECRET_AFTER_SIGN_IN = r"\b(?:access|refresh|key|session|sid|auth|bearer|ticket|code)"
_PLACES = (
    r"""NAME\\?["']?\s*:\s*(?P<quote>\\?["'])(?:Bearer )?(?P<value>.*?)(?<!\\)(?P=quote)""",
    r"""NAME(?:\]|%5D)?=(?P<value>[^&\s"'<>#;\\]+)""",
    r"""NAME\]?"\r\n\r\n(?P<value>[^\r]*)""",
    r"""NAME["'][^<>{}]{0,80}?\s(?:value|content)=["'](?P<value>[^"']*)""",
)
"""Where a named value stands in JSON, a form or query, a multipart form, and HTML."""
_JWT = re.compile(r"(?<![A-Za-z])(eyJ[\w-]+\.eyJ[\w-]+\.)[\w-]*", re.ASCII)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.~+=:-]{8,}|[\w+/=%-]{20,}")
_FLAG = re.compile(r"[A-Za-z_-]{0,7}|\d")


def _fields(names: str) -> list[re.Pattern[str]]:
    return [re.compile(place.replace("NAME", f"(?P<name>{names})"), re.I) for place in _PLACES]


_FIELDS, _FIELDS_AFTER_SIGN_IN = _fields(_SECRET), _fields(f"{_SECRET}|{_SECRET_AFTER_SIGN_IN}")


def moving(old: str, new: str) -> Callable[[str], str]:
    """Return a function that replaces one origin with another, also in queries and in JSON."""
    pairs = {
        old: new,
        quote(old, safe=""): quote(new, safe=""),
        old.replace("/", r"\/"): new.replace("/", r"\/"),
    }
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, pairs))})(?![\w-]|\.\w|:\d)")
    return lambda text: pattern.sub(lambda found: pairs[found[0]], text)


class Placeholders:
    """Those of one test, and of the fixtures that were set up for it."""

    def __init__(self, declared: Mapping[str, str]) -> None:
        """`declared` has the value of each variable in `secrets`."""
        usable = {name: value for name, value in declared.items() if len(value) >= SHORTEST}
        self._declared = {f"{PLACEHOLDER}-{name}-": value for name, value in usable.items()}
        self._other_spellings = Secrets(usable.values())
        self._lock = threading.Lock()
        self._known: set[str] = set()
        self._stand_ins: dict[str, str] = {}
        for placeholder, value in self._declared.items():
            self._add(value, placeholder)

    def hide(self, exchanges: Sequence[Exchange], scope: str = "") -> list[Exchange]:
        """`scope` keeps the names in a fixture's recording apart from those in a test's."""
        with self._lock:
            self._learn(exchanges, scope)
        return [self._without_secrets(exchange) for exchange in exchanges]

    def _learn(self, exchanges: Sequence[Exchange], scope: str) -> None:
        issued: Counter[str] = Counter()
        found = {secret: name for one in exchanges for name, secret in _secrets_in(one)}
        for secret, name in found.items():
            if secret in self._known or len(secret) < _SHORTEST_ALONE or PLACEHOLDER in secret:
                continue
            placeholder = PLACEHOLDER
            if _is_issued(secret, exchanges):
                issued[name.lower()] += 1
                words = f"{PLACEHOLDER} {scope} {name} {issued[name.lower()]}"
                placeholder = re.sub(r"[^a-z\d]+", "-", words.lower())
            jwt = _JWT.fullmatch(secret)
            if jwt and placeholder != PLACEHOLDER:  # a page reads the claims, which sign nothing
                placeholder = jwt[1] + placeholder
            self._add(secret, placeholder)

    def restore(self, response: Message) -> Message:
        """Put back the declared secrets that this run has too, such as a user's name."""
        body = response.body
        for placeholder, value in self._declared.items():
            if "json" in response.header("content-type"):
                value = json.dumps(value)[1:-1]
            elif "html" in response.header("content-type"):
                value = html.escape(value)
            body = body.replace(placeholder, value)
        return replace(response, body=body)

    def _add(self, secret: str, placeholder: str) -> None:
        self._known.add(secret)
        both = dict.fromkeys(_spellings(secret), placeholder) | self._stand_ins
        self._stand_ins = dict(sorted(both.items(), key=lambda pair: -len(pair[0])))

    def _replace_known(self, text: str) -> str:
        for spelling, placeholder in self._stand_ins.items():
            text = text.replace(spelling, placeholder)
        return text

    def _without_secrets(self, exchange: Exchange) -> Exchange:
        def mask(text: str, is_request: bool = True) -> str:
            def masked(field: re.Match[str]) -> str:
                # A replay may be given any value for a declared secret, so its name must not count.
                is_declared = is_request and field["value"] in self._declared
                if not (is_declared or _is_secret(field, is_request)):
                    return field[0]
                start, end = (index - field.start() for index in field.span("value"))
                return field[0][:start] + PLACEHOLDER + field[0][end:]

            for pattern in _FIELDS:
                text = pattern.sub(masked, text)
            return text

        exchange = exchange.changed(self._replace_known)
        kept = tuple(pair for pair in exchange.request.headers if pair[0] == "content-type")
        headers = tuple((name, _safe_header(name, one)) for name, one in exchange.response.headers)
        response = Message(headers, exchange.response.body)
        if _is_data(response):
            response = response.changed(lambda text: mask(text, is_request=False))
        request = Message(kept, mask(exchange.request.body))
        exchange = replace(exchange, url=mask(exchange.url), request=request, response=response)
        return exchange.changed(self._other_spellings.hide)


def _spellings(secret: str) -> set[str]:
    in_urls = {quote(as_bytes(secret), safe) for safe in ("", "/", "!'()*")}
    in_urls.add(quote_plus(as_bytes(secret), "*").replace("~", "%7E"))
    in_json = {json.dumps(secret, ensure_ascii=only)[1:-1] for only in (True, False)}
    return {secret, html.escape(secret), secret.replace("/", r"\/"), *in_urls, *in_json}


def _is_issued(secret: str, exchanges: Sequence[Exchange]) -> bool:
    """Whether a response had it before any request did."""
    spellings = _spellings(secret)
    for exchange in exchanges:
        sent, received = [exchange.url, *_texts(exchange.request)], _texts(exchange.response)
        for texts in (sent, received):
            if any(spelling in text for text in texts for spelling in spellings):
                return texts is received
    return False


def _texts(message: Message) -> list[str]:
    return [message.body, *(value for _, value in message.headers)]


def _is_data(response: Message) -> bool:
    """In a script or an image, what looks like a secret's field is something else."""
    return not re.search("script|css|image|font|audio|video", response.header("content-type"))


def _is_secret(field: re.Match[str], is_request: bool) -> bool:
    """Tell a secret from a label, a link or a word, as in `"forgot_password": "Forgot it?"`."""
    value, is_password = field["value"], field["name"].lower().startswith(("pass", "pwd"))
    if not value or PLACEHOLDER in value:
        return False
    if is_password and is_request:
        return True
    is_word = value.isalpha() and (is_password or len(value) < 12)
    return not (is_word or " " in value or re.match(r"https?:|/[a-z/_-]*$", value))


def _secrets_in(exchange: Exchange) -> Iterator[tuple[str, str]]:
    """Yield the name and the value of each secret."""
    sent = [exchange.url, exchange.request.body]
    fields = [one for text in sent for pattern in _FIELDS for one in pattern.finditer(text)]
    is_sign_in = any(field["name"].lower().startswith(("pass", "pwd")) for field in fields)
    fields = [field for field in fields if _is_secret(field, is_request=True)]
    received = _texts(exchange.response) if _is_data(exchange.response) else []
    for text in received:
        for pattern in _FIELDS_AFTER_SIGN_IN if is_sign_in else _FIELDS:
            fields += (one for one in pattern.finditer(text) if _is_secret(one, is_request=False))
    for field in fields:
        value = field["value"].replace(r"\/", "/")
        if not re.fullmatch(rf"(?i){_SECRET}", value):  # the password "password" is also a name
            yield from ((field["name"], spelling) for spelling in {unquote(value): 0, value: 0})
    if is_sign_in and _RANDOM.fullmatch(exchange.response.body.strip('"\r\n')):
        yield "token", exchange.response.body.strip('"\r\n')
    for text in (*sent, *received):
        yield from (("jwt", found[0]) for found in _JWT.finditer(text))
    for name, value in (*exchange.request.headers, *exchange.response.headers):
        if name in ("cookie", "set-cookie"):  # some hold a setting, which a body may have too
            is_private = "httponly" in value.lower()
            for one in (content.strip('"') for content in in_header(name, value)):
                if _RANDOM.fullmatch(one) or (is_private and one in value.partition("=")[2]):
                    yield "cookie", unquote(one)
        elif is_credential_header(name) and value.strip():
            yield name, value.split()[-1]


def _safe_header(name: str, value: str) -> str:
    if name != "set-cookie":
        return PLACEHOLDER if is_credential_header(name) and PLACEHOLDER not in value else value
    pair, separator, attributes = value.partition(";")
    cookie, _, content = pair.partition("=")
    # A script may read a flag such as `signed_in=yes`, which is no secret.
    is_flag = _FLAG.fullmatch(content) and "httponly" not in attributes.lower()
    if content and not is_flag and PLACEHOLDER not in content:
        content = PLACEHOLDER
    return f"{cookie}={content}{separator}{attributes}"
