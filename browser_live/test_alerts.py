from urllib.parse import quote

from playwright.sync_api import expect

from browser_live.pages import follow
from fleet.model import Alert, Answer


def test_an_alert_is_acknowledged_through_its_form(page, api, lease):
    alert = lease("alerts").value
    page.goto("/")
    follow(page, "Open alerts", alert)

    page.get_by_label("Your name").fill("On call")
    page.get_by_label("Reason").select_option("Investigating")
    page.get_by_label("Note").fill("Recounting now.")
    page.get_by_role("button", name="Acknowledge").click()

    expect(page.get_by_role("status")).to_contain_text("On call")
    stored = api.read(f"/api/alerts/{quote(alert.key, safe='')}", Answer[Alert]).item
    assert dict(stored.acknowledgement) == {
        "by": "On call",
        "reason": "Investigating",
        "note": "Recounting now.",
    }
    page.goto("/#/alerts")
    follow(page, "Acknowledged", alert)
