"""How the form looks after each answer. The live suite proves what the server does with it."""

import pytest
from playwright.sync_api import expect

import trivet
from browser_det.pages import visit


@pytest.fixture(autouse=True)
def on_an_alert(page):
    visit(page, "alert")


def send(page):
    trivet.submit_form(
        page, {"Your name": "On call", "Reason": "Known issue"}, button="Acknowledge"
    )


def test_a_refusal_gives_its_reason_and_keeps_what_was_typed(page):
    refusal = {"detail": "A critical alert needs a note."}
    page.route("**/acknowledgement", lambda route: route.fulfill(status=422, json=refusal))
    send(page)
    expect(page.get_by_role("alert")).to_have_text("A critical alert needs a note.")
    expect(page.get_by_label("Your name")).to_have_value("On call")
    trivet.assert_accessible(page)


def test_an_acknowledgement_replaces_the_form_and_takes_the_focus(page):
    alert = {"acknowledgement": {"by": "On call", "reason": "Known issue", "note": "Seen."}}
    page.route("**/acknowledgement", lambda route: route.fulfill(json={"item": alert}))
    send(page)
    expect(page.get_by_role("status")).to_have_text("Acknowledged by On call: Known issue. Seen.")
    expect(page.get_by_role("status")).to_be_focused()
    expect(page.get_by_text("Acknowledged", exact=True)).to_be_visible()
    expect(page.get_by_role("form")).to_have_count(0)
