import base64

import pytest

from trivet.redaction.credentials import hide_headers, in_header
from trivet.redaction.masking import Secrets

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
    assert [*in_header("Cookie", "theme=dark; id=0123456789; empty=")] == [
        "theme=dark",
        "0123456789",
    ]
    assert [*in_header("Set-Cookie", "id=0123456789; Path=/somewhere")] == ["0123456789"]
