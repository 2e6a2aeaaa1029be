from dataclasses import dataclass

import httpx
import pytest
from pydantic import BaseModel, SecretBytes, SecretStr

from trivet.errors import SetupError
from trivet.live.credentials import Credentials
from trivet.live.gate import Discovery, Gate
from trivet.live.surface import Surface
from trivet.redaction import credentials
from trivet.redaction.credentials import declared, in_model, in_sign_in
from trivet.run.run import Run


@dataclass
class Account:
    password: SecretStr


class Keys(BaseModel):
    name: str
    accounts: dict[str, list[Account]]
    key: SecretBytes


def test_secrets_are_found_at_any_depth_of_the_keys():
    keys = Keys(name="public", accounts={"a": [Account(SecretStr("deep"))]}, key=b"bytes")
    assert set(in_model(keys)) == {"deep", "bytes"}


def test_credentials_are_secret_and_settings_beside_them_are_not():
    stored = {
        "accessToken": "letters-only",
        "user": '{"name": "administrator-of-all", "jwt": "eyJhbGciOi.J9eyJzdWIi"}',
        "theme": "solarized-light",
    }
    credentials = Credentials(
        cookies=[{"name": "sid", "value": "a-session"}, {"name": "lang", "value": "en-US"}],
        headers={"Authorization": "Bearer a-bearer", "X-Key": "a-custom", "Accept": "text/plain"},
        origins=[{"localStorage": [{"name": n, "value": v} for n, v in stored.items()]}],
    )
    assert set(in_sign_in(**credentials.model_dump())) == {
        "a-session",
        "cookie: lang=en-US",
        "a-bearer",
        "a-custom",
        "letters-only",
        "eyJhbGciOi.J9eyJzdWIi",
    }


def test_a_client_declares_the_credentials_that_it_sends_and_receives(tmp_path):
    answer = httpx.Response(200, headers={"Set-Cookie": "sid=from-the-server; Path=/"})
    transport = httpx.MockTransport(lambda request: answer)
    with Run.begin(tmp_path) as run:
        client = httpx.Client(transport=transport, event_hooks=credentials.client_hooks(run))
        client.get("http://a.test", auth=("user", "pass"), headers={"X-Api-Key": "an-api-key"})
        assert declared(run) == {"dXNlcjpwYXNz", "an-api-key", "from-the-server"}


def test_keys_must_be_a_model_that_can_reach_other_workers():
    class Local(BaseModel):
        pass

    gate = Gate("http://a.test", Surface())
    with pytest.raises(SetupError, match="discover must return a pydantic model, not dict"):
        Discovery.of({}, gate, "discover")
    with pytest.raises(SetupError, match="Define the model at the top level"):
        Discovery.of(Local(), gate, "discover")


@pytest.mark.parametrize(
    ("header", "secret"),
    [
        ("Cookie: consent=accepted", "cookie: consent=accepted"),
        ("Cookie: auth_method=password", "cookie: auth_method=password"),
        ("Cookie: tz=America/New_York", "cookie: tz=America/New_York"),
        ("Cookie: user=jo@example.com", "cookie: user=jo@example.com"),
        ("Cookie: sid=swordfish", "swordfish"),
        ("Cookie: remember_me=swordfish", "swordfish"),
        ("Cookie: shop=k3jx8fq2", "k3jx8fq2"),
        ("Cookie: shop=kWjxPfqz", "kWjxPfqz"),
        ("X-Auth-Provider: password", None),
        ("X-Session-State: anonymous", None),
        ("X-Sort-Key: created_at", None),
        ("X-Shop-Key: swordfish", "swordfish"),
    ],
)
def test_a_value_that_pages_show_as_ordinary_text_is_not_hidden_alone(header, secret):
    assert list(credentials.in_headers([header.split(": ")])) == ([secret] if secret else [])
