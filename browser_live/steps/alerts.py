from urllib.parse import quote

from playwright.sync_api import expect
from pydantic import BaseModel

from browser_live.pages import follow
from fleet.model import Alert, Answer, Session
from trivet import World, given, submit_form, then, when


class Acknowledgement(BaseModel):
    by: str
    reason: str
    note: str = ""


class OnCall(World):
    alert: Alert
    sent: Acknowledgement


@given("a critical alert is open")
def open_alert(world: OnCall, lease):
    world.alert = lease("alerts").value
    assert (world.alert.severity, world.alert.acknowledgement) == ("critical", None)


@given("I have opened the alert from the overview")
def go_to_alert(world: OnCall, page):
    page.goto("/")
    follow(page, "Open alerts", world.alert)


@given("{string} has acknowledged it since")
def acknowledge_elsewhere(world: OnCall, api, name: str):
    token = api.read("/api/session", Answer[Session]).item.csrf_token
    form = {"csrf_token": token, "by": name, "reason": "Known issue", "note": "Mine."}
    path = f"/api/alerts/{quote(world.alert.key, safe='')}/acknowledgement"
    api.post(path, data=form).raise_for_status()


@when("I acknowledge it with:")
def acknowledge(world: OnCall, page, table: Acknowledgement):
    submit_form(page, {"Your name": table.by, "Reason": table.reason, "Note": table.note})
    world.sent = table


@then("the page says that {string} acknowledged it")
def shows_who(page, capture, name: str):
    expect(page.get_by_role("status")).to_contain_text(name)
    capture("alert-acknowledged", page.url)


@then("I am told that {string} was first, and the form is gone")
def shows_who_was_first(page, name: str):
    expect(page.get_by_role("status")).to_contain_text(
        f"Someone else was first, so yours was not saved. Acknowledged by {name}"
    )
    expect(page.get_by_text("Acknowledged", exact=True)).to_be_visible()
    expect(page.get_by_role("form")).to_have_count(0)


@then("I am refused with {string}")
def shows_refusal(page, capture, reason: str):
    expect(page.get_by_role("alert")).to_have_text(reason)
    capture("alert-refused", page)


@then("Fleet has stored exactly that acknowledgement")
def is_stored(world: OnCall, api):
    assert dict(stored(api, world.alert).acknowledgement) == dict(world.sent)


@then("Fleet has stored the alert just as it was")
def is_unchanged(world: OnCall, api):
    assert stored(api, world.alert) == world.alert


@then("the alert is listed under {string}")
def is_listed(world: OnCall, page, card: str):
    page.goto("/#/alerts")
    follow(page, card, world.alert)


def stored(api, alert):
    return api.read(f"/api/alerts/{quote(alert.key, safe='')}", Answer[Alert]).item
