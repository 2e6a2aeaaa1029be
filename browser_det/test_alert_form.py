"""How the form looks after each answer. The live suite proves what the server does with it."""

import pytest
from playwright.sync_api import expect

import trivet
from browser_det.pages import visit


@pytest.fixture
def writable(page):
    """Open an alert as a real deployment shows it, since the demo build is read-only."""
    session = {"item": {"csrf_token": "token", "read_only": False}}
    page.route("**/api/session", lambda route: route.fulfill(json=session))
    visit(page, "alert")


def send(page):
    trivet.submit_form(
        page, {"Your name": "On call", "Reason": "Known issue"}, button="Acknowledge"
    )


def test_the_demo_build_says_that_it_is_read_only(page):
    visit(page, "alert")
    send(page)
    expect(page.get_by_role("alert")).to_have_text("This demo is read-only, so nothing was saved.")


def test_three_clicks_on_a_slow_network_send_one_request(page, writable):
    held = []
    page.route("**/acknowledgement", lambda route: held.append(route))
    send(page)
    button = page.get_by_role("form").get_by_role("button")
    button.click(click_count=2, force=True)
    expect(button).to_have_text("Saving…")
    expect(button).to_be_disabled()
    expect(button).to_be_focused()

    trivet.eventually(lambda: held, page=page)[0].abort()
    expect(page.get_by_role("alert")).to_have_text("The server could not be reached.")
    expect(button).to_have_text("Acknowledge")
    expect(button).to_be_enabled()
    assert len(held) == 1


def test_an_alert_that_has_just_been_removed_says_so(page, writable):
    gone = {"detail": "Fleet holds nothing under this key."}
    page.route("**/acknowledgement", lambda route: route.fulfill(status=404, json=gone))
    send(page)
    expect(page.get_by_role("alert")).to_have_text("This alert has been removed.")


def test_a_refusal_gives_its_reason_and_keeps_what_was_typed(page, writable):
    refusal = {"detail": "A critical alert needs a note."}
    page.route("**/acknowledgement", lambda route: route.fulfill(status=422, json=refusal))
    send(page)
    expect(page.get_by_role("alert")).to_have_text("A critical alert needs a note.")
    expect(page.get_by_label("Your name")).to_have_value("On call")
    trivet.assert_accessible(page)


def test_an_acknowledgement_replaces_the_form_and_takes_the_focus(page, writable):
    alert = {"acknowledgement": {"by": "On call", "reason": "Known issue", "note": "Seen."}}
    page.route("**/acknowledgement", lambda route: route.fulfill(json={"item": alert}))
    send(page)
    expect(page.get_by_role("status")).to_have_text("Acknowledged by On call: Known issue. Seen.")
    expect(page.get_by_role("status")).to_be_focused()
    expect(page.get_by_text("Acknowledged", exact=True)).to_be_visible()
    expect(page.get_by_role("form")).to_have_count(0)
