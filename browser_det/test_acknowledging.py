"""The form with the real back end's answers, which `pytest --trivet-record` recorded."""

from playwright.sync_api import expect

import trivet
from browser_det.pages import visit

ACKNOWLEDGED = "Acknowledged by On call: Known issue. A node is being replaced."


def ask_the_back_end(route):
    """The demo build has its own answers, in /fleet/api/. The back end's are in /api/."""
    route.continue_(url=route.request.url.replace("/fleet/", "/", 1))


def test_a_critical_alert_is_acknowledged_once_it_has_a_note(page):
    page.route("/fleet/api/**", ask_the_back_end)
    visit(page, "alert")
    fields = {"Your name": "On call", "Reason": "Known issue"}

    trivet.submit_form(page, fields, button="Acknowledge")
    expect(page.get_by_role("alert")).to_have_text("A critical alert needs a note.")

    trivet.submit_form(page, {"Note": "A node is being replaced."}, button="Acknowledge")
    expect(page.get_by_role("status")).to_have_text(ACKNOWLEDGED)

    page.reload()
    expect(page.get_by_role("status")).to_have_text(ACKNOWLEDGED)
    expect(page.get_by_role("form")).to_have_count(0)
