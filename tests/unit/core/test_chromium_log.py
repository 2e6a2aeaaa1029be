"""Chromium has reworded its messages over time, and the oldest Playwright has an older one."""

import pytest

from trivet.browser.chromium_log import read_entry, read_handshake
from trivet.browser.recording import ErrorResponse, FailedLoad, LoggedError, PolicyViolation

PAGE, FILE = "http://shop.test/", "http://shop.test/a.js?v=1"
DIRECTIVE = "the following Content Security Policy directive"


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        (f"Loading the script '{FILE}' violates {DIRECTIVE}: \"script-src 'none'\".", FILE),
        (
            f"Refused to load the script '{FILE}' because it violates {DIRECTIVE}: \"script-src\"",
            FILE,
        ),
        (f"Executing inline script violates {DIRECTIVE} 'script-src 'self''.", "inline script"),
        (
            f'Refused to execute inline script because it violates {DIRECTIVE}: "script-src x".',
            "inline script",
        ),
    ],
)
def test_a_violation_is_the_same_in_both_wordings(text, refused):
    assert read_entry("error", text, PAGE, 3) == PolicyViolation("script-src", refused, f"{PAGE}:3")


def test_a_policy_that_only_reports_refuses_nothing():
    text = f"[Report Only] Refused to load the script '{FILE}' because it violates {DIRECTIVE}: 'a'"

    assert read_entry("error", text, PAGE, 3) is None


def test_a_file_of_the_wrong_type_is_named():
    text = f"Refused to execute script from '{FILE}' because its MIME type ('image/png') is not…"

    assert read_entry("error", text, PAGE, 0) == FailedLoad(
        FILE, "unknown", "its type is 'image/png'", has_arrived=True
    )


def test_a_message_that_no_rule_knows_is_an_error():
    assert read_entry("error", "Something new", PAGE, 0) == LoggedError(
        "Something new", kind="browser"
    )
    assert read_entry("warning", "Something new", PAGE, 0) is None


def test_a_handshake_that_got_a_page_has_failed():
    reason = "Error during WebSocket handshake: Unexpected response code: "

    assert read_handshake(FILE, reason + "200", "") == FailedLoad(FILE, "websocket", reason + "200")
    assert read_handshake(FILE, reason + "403", "") == ErrorResponse(403, FILE, "websocket")
