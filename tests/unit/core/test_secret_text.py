import base64
import html
import json
import random
import re
import shlex
import string
import unicodedata
from urllib.parse import quote, quote_plus

import pytest

from trivet.redaction.credentials import hide_headers, in_header, in_headers
from trivet.redaction.masking import Secrets
from trivet.support.text import differs_slightly

VALUE = 'p@ss "wörd" <7>&more'


@pytest.mark.parametrize(
    "spelling",
    [
        VALUE,
        "p%40ss%20%22w%C3%B6rd%22%20%3C7%3E%26more",
        "p%40ss+%22w%C3%B6rd%22+%3C7%3E%26more",
        "p@ss &quot;wörd&quot; &lt;7&gt;&amp;more",
        r"p@ss \"w\u00f6rd\" <7>&more",
    ],
)
def test_each_spelling_is_hidden(spelling):
    assert Secrets([VALUE]).hide(f"a={spelling};") == "a=***;"


def test_the_ends_of_a_shortened_value_are_hidden():
    hidden = Secrets([VALUE]).hide("assert 'p@ss \"w...7>&more' == 'p@...re'")

    assert hidden == "assert '***...***' == 'p@...re'"


@pytest.mark.parametrize("user", ["a", "al", "ann"])
def test_a_value_inside_base64_is_hidden_at_any_alignment(user):
    encoded = base64.b64encode(f"{user}:{VALUE}".encode()).decode()

    before, after = Secrets([VALUE]).hide(encoded).split("***")

    assert len(before) <= 8
    assert len(after) <= 4


def test_a_value_that_holds_another_is_hidden_whole():
    assert Secrets(["abcd", "abcd-efgh"]).hide("abcd-efgh") == "***"


def test_headers_are_hidden_by_name():
    log = "E   - Cookie: a=1\n  - accept: */*\n{'authorization': 'Basic YQ==', 'x': 'y'}"

    assert hide_headers(log) == (
        "E   - Cookie: ***\n  - accept: */*\n{'authorization': '***', 'x': 'y'}"
    )
    assert hide_headers("[{'name': 'Cookie', 'value': 'a=1'}]") == (
        "[{'name': 'Cookie', 'value': '***'}]"
    )


def test_a_short_cookie_is_secret_only_beside_its_name():
    secrets = Secrets(in_header("Cookie", "theme=dark; id=0123456789; empty="))

    assert secrets.hide("dark, theme=dark; 0123456789; empty=") == "dark, ***; ***; empty="
    assert [*in_header("Set-Cookie", "id=0123456789; Path=/somewhere")] == ["0123456789"]


@pytest.mark.parametrize(
    "text",
    [
        "/teas?page=12&id=17",
        "/teas?page=1&id=1&amp;theme=dark",
        "homepage=1 per_page=1 page=12 page=1.5 theme=darker page=#",
        "Loading the page...dark",
        "E   - dark\nE   + next page",
    ],
)
def test_text_that_only_resembles_a_setting_in_a_cookie_is_left_alone(text):
    assert Secrets(in_header("Cookie", "page=1; id=1; theme=dark")).hide(text) == text


@pytest.mark.parametrize(
    "place", ["{}", "HTTP_COOKIE='a=b;{}; c=d'", r"a\n{}\n", "a%3B%20{}%3B", "It was {}."]
)
def test_a_setting_in_a_cookie_is_hidden_where_it_stands_whole(place):
    secrets = Secrets(in_header("Cookie", "user=jo"))

    assert secrets.hide(place.format("user=jo")) == place.format("***")


def test_a_short_session_is_hidden_in_a_query_too():
    assert Secrets(in_header("Cookie", "sid=k7Qe2")).hide("/?sid=k7Qe2") == "/?***"


def in_html(text):
    return "".join(
        f"&#x{ord(character):X};" if character in "&<é" else character for character in text
    )


ENCODERS = [
    str,
    repr,
    ascii,
    json.dumps,
    html.escape,
    in_html,
    re.escape,
    shlex.quote,
    quote,
    quote_plus,
    lambda text: quote(text, safe="!#$&()*+,/:;=?@[\\]^`{|}"),
    lambda text: re.sub("%..", lambda escape: escape[0].lower(), quote(text)),
    lambda text: quote(text, encoding="cp1252", errors="xmlcharrefreplace"),
    lambda text: text.encode("unicode_escape").decode(),
    lambda text: repr(text.encode()),
    lambda text: text.encode().decode("latin-1"),
    lambda text: json.dumps(text).replace("/", r"\/"),
    lambda text: json.dumps(json.dumps(text)),
    lambda text: repr(json.dumps(text)),
    lambda text: quote(quote(text)),
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: quote(base64.b64encode(text.encode())),
    lambda text: base64.urlsafe_b64encode(text.encode()).decode(),
]


@pytest.mark.parametrize("encode", ENCODERS)
def test_a_value_is_hidden_whichever_characters_an_encoder_escapes(encode):
    chance = random.Random(7)
    for _ in range(40):
        middle = "".join(chance.choices(string.punctuation + " \t\néü€я😀", k=6))
        value = f"Kq7z{middle}Wx4j"

        hidden = Secrets([value]).hide(f"before {encode(value)} after")

        assert re.fullmatch(r"""before b?['"\\]*\*\*\*['"\\]* after""", hidden), (value, hidden)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("GET /?p=Summer 200", "GET /?p=*** 200"),
        ("Summer is over", "Summer is over"),
        ("'http://127.0...24%C3%A9-horse' == ''", "'http://127.0...***' == ''"),
        ("E         - 2024é-horse", "E         - ***"),
    ],
)
def test_the_part_that_a_browser_or_pytest_leaves_is_hidden(text, hidden):
    assert Secrets(["Summer#2024é-horse"]).hide(text) == hidden


@pytest.mark.parametrize(
    "name",
    [
        "X-API-Key",
        "x-auth-token",
        "Private-Token",
        "apikey",
        "X-CSRFToken",
        "X-XSRF-TOKEN",
        "X-Amz-Security-Token",
        "Ocp-Apim-Subscription-Key",
        "CF-Access-Client-Secret",
        "X-Goog-IAP-JWT-Assertion",
    ],
)
def test_any_header_that_holds_a_credential_is_secret(name):
    assert [*in_headers([(name, "Token 0123456789")])] == ["0123456789"]
    assert hide_headers(f"  - {name}: abc\n{{'{name}': 'abc'}}").count("***") == 2


@pytest.mark.parametrize(
    "name",
    [
        ":authority",
        "WWW-Authenticate",
        "Access-Control-Allow-Credentials",
        "Sec-WebSocket-Key",
        "X-Author",
        "Idempotency-Key",
        "X-Auth-Method",
        "Keep-Alive",
        "Content-Type",
    ],
)
def test_other_headers_are_left_readable(name):
    text = f"  - {name}: ordinary-words\n    token: str = ''"

    assert [*in_headers([(name, "ordinary-words")])] == []
    assert hide_headers(text) == text


@pytest.mark.parametrize(
    ("name", "other", "is_a_slip"),
    [
        ("USER1_TOKEN", "USER2_TOKEN", False),
        ("GH_TOKEN", "GL_TOKEN", False),
        ("TOKEN_A", "TOKEN_B", False),
        ("PASSW0RD", "PASSWORD", True),
        ("GH_TOKNE", "GH_TOKEN", True),
        ("BD_PASSWORD", "DB_PASSWORD", True),
        ("D_PASSWORD", "DB_PASSWORD", True),
        ("API_KEU", "API_KEY", True),
    ],
)
def test_the_name_of_another_accounts_variable_is_no_slip(name, other, is_a_slip):
    assert differs_slightly(name, other) == is_a_slip
