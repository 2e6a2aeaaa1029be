"""Takes secrets out of exchanges, and leaves text with which the page still works.

A secret that the back end issued gets a name of its own, which the page sends back in a replay.
One that the page or the test supplied is masked alike in the recording and in a replayed request.
"""

import base64
import gzip
import html
import io
import json
import re
import threading
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from trivet.errors import SetupError
from trivet.redaction.credentials import is_credential_header
from trivet.redaction.masking import SHORTEST
from trivet.redaction.spellings import Spelling, in_base64, normal_forms
from trivet.replay import find_secrets
from trivet.replay.exchange import PLACEHOLDER, Exchange, Message, as_bytes, as_text

_SHORTEST_ALONE = 8
"""A shorter secret is replaced only beside its name, since other text may contain it."""


class Placeholders:
    """Those of one test, and of the fixtures that were set up for it."""

    def __init__(self, declared: Mapping[str, str]) -> None:
        """`declared` has the value of each variable in `secrets`."""
        usable = {name: value for name, value in declared.items() if len(value) >= SHORTEST}
        self._declared = {f"{PLACEHOLDER}-{name}-": value for name, value in usable.items()}
        self._lock = threading.Lock()
        self._known: set[str] = set()
        self._spelled: list[tuple[Spelling, str]] = []
        self._encoded: dict[str, str] = {}
        for placeholder, value in self._declared.items():
            self._add(value.strip() or value, placeholder)

    def hide(self, exchanges: Sequence[Exchange]) -> list[Exchange]:
        self.learn(exchanges)
        return list(map(self._without_secrets, exchanges))

    def for_a_file(self, exchanges: Sequence[Exchange]) -> list[Exchange]:
        """Hide the secrets, or raise if one is where it cannot be replaced."""
        safe = self.hide(exchanges)
        for original, shown in zip(exchanges, safe, strict=True):
            content = _unpacked(original.request.body) + _unpacked(original.response.body)
            if self.replace_known(content) != content:
                raise SetupError(
                    f"{shown} has a secret inside a compressed file, so it was not recorded. "
                    "Respond to it with the test's own page.route."
                )
        return safe

    def learn(
        self, exchanges: Sequence[Exchange], scope: str = "", keys: Iterable[str] = ()
    ) -> None:
        """`scope` keeps a fixture's names apart from a test's. `keys` are known to be secret."""
        found = dict.fromkeys(keys, "key")
        found |= {text: name for one in exchanges for name, text in find_secrets.secrets_in(one)}
        issued: Counter[str] = Counter()
        with self._lock:
            for secret, name in found.items():
                if secret in self._known or len(secret) < _SHORTEST_ALONE or PLACEHOLDER in secret:
                    continue
                placeholder = PLACEHOLDER
                if _is_issued(secret, exchanges):
                    issued[name.lower()] += 1
                    words = f"{PLACEHOLDER} {scope} {name} {issued[name.lower()]}"
                    placeholder = re.sub(r"[^a-z\d]+", "-", words.lower())
                    jwt = find_secrets.JWT.fullmatch(secret)
                    if jwt:  # a page reads the claims, which sign nothing
                        placeholder = f"{jwt['head']}{jwt['claims']}.{placeholder}"
                self._add(secret, placeholder)

    def restore(self, response: Message) -> Message:
        """Put back the declared secrets that this run has too, such as a user's name."""
        body, headers = response.body, response.headers
        for placeholder, value in self._declared.items():
            headers = tuple(
                (name, text.replace(placeholder, quote(value)) if name == "location" else text)
                for name, text in headers
            )
            if "json" in response.header("content-type"):
                value = json.dumps(value)[1:-1]
            elif "html" in response.header("content-type"):
                value = html.escape(value)
            body = body.replace(placeholder, value)
        return Message(headers, body)

    def replace_known(self, text: str) -> str:
        for spelling, placeholder in self._spelled:
            text = spelling.replace(text, placeholder)
        text = find_secrets.JWT.sub(self._with_safe_claims, text)
        for encoded, placeholder in self._encoded.items():
            text = text.replace(encoded, placeholder)
        return text

    def _add(self, secret: str, placeholder: str) -> None:
        """Other threads may be reading, so this replaces the collections that they use."""
        self._known.add(secret)
        spelled = [*self._spelled, *((Spelling(one), placeholder) for one in normal_forms(secret))]
        self._spelled = sorted(spelled, key=lambda pair: -len(pair[0].text))
        forms = sorted({*in_base64(secret), as_bytes(secret).hex()}, key=len, reverse=True)
        in_utf_16 = {"\0".join(secret): "\0".join(placeholder)}
        self._encoded = self._encoded | dict.fromkeys(forms, placeholder) | in_utf_16

    def _with_safe_claims(self, jwt: re.Match[str]) -> str:
        claims = find_secrets.from_base64(jwt["claims"])
        safe = self.replace_known(claims)
        if safe == claims:
            return jwt[0]
        encoded = base64.urlsafe_b64encode(as_bytes(safe)).decode().rstrip("=")
        return jwt[0].replace(jwt["claims"], encoded)

    def _without_secrets(self, exchange: Exchange) -> Exchange:
        def mask(text: str, is_request: bool = True) -> str:
            def masked(field: re.Match[str]) -> str:
                # A replay may be given any value for a declared secret, so its name must not count.
                is_declared = is_request and field["value"] in self._declared
                if not (is_declared or find_secrets.is_secret(field, is_request)):
                    return field[0]
                start, end = (index - field.start() for index in field.span("value"))
                return field[0][:start] + PLACEHOLDER + field[0][end:]

            for pattern in find_secrets.field_patterns(text):
                text = pattern.sub(masked, text)
            return text

        kept = tuple(pair for pair in exchange.request.headers if pair[0] == "content-type")
        request = Message(kept, mask(self.replace_known(exchange.request.body)))
        response = exchange.response.changed(self.replace_known)
        headers = tuple((name, _safe_header(name, value)) for name, value in response.headers)
        response = Message(headers, response.body)
        if find_secrets.is_data(response):
            response = response.changed(lambda text: mask(text, is_request=False))
        url = mask(self.replace_known(exchange.url))
        return replace(exchange, url=url, request=request, response=response)


def _is_issued(secret: str, exchanges: Sequence[Exchange]) -> bool:
    """Whether a response had it before any request did."""
    spelling = Spelling(secret)
    for exchange in exchanges:
        sent, received = [exchange.url, *exchange.request.texts], exchange.response.texts
        for texts in (sent, received):
            if any(spelling.replace(text, "") != text for text in texts):
                return texts is received
    return False


def _safe_header(name: str, value: str) -> str:
    if name != "set-cookie":
        return PLACEHOLDER if is_credential_header(name) and PLACEHOLDER not in value else value
    pair, separator, attributes = value.partition(";")
    cookie, _, content = pair.partition("=")
    is_secret = find_secrets.is_secret_cookie(cookie, content, attributes)
    if content and is_secret and PLACEHOLDER not in content:
        content = PLACEHOLDER
    return f"{cookie}={content}{separator}{attributes}"


def _unpacked(body: str) -> str:
    """Return what a gzip or zip file holds. Nobody can read a damaged or an encrypted one."""
    data = as_bytes(body)
    with suppress(OSError, EOFError, zlib.error):
        return as_text(gzip.decompress(data))
    with (
        suppress(zipfile.BadZipFile, zlib.error, RuntimeError, ValueError),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        return as_text(b"\n".join(map(archive.read, archive.namelist())))
    return ""
