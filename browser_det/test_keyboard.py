import pytest
from playwright.sync_api import expect

import trivet
from browser_det.pages import visit

HEADER = ["Skip to content", "Fleet", "Overview", "Services", "Graph", "Alerts", "Sources"]


@pytest.mark.parametrize("name", ["service", "services", "graph", "alert"])
def test_each_control_is_reached_and_shows_its_focus(page, name):
    """Between them, these pages hold every kind of control."""
    visit(page, name)
    trivet.assert_keyboard(page)


def test_tab_goes_through_the_header_and_then_the_form(page):
    visit(page, "alert")
    trivet.assert_tab_order(page, [*HEADER, "Alerts", "Your name", "Reason", "Note", "Acknowledge"])


def test_tab_goes_through_the_graph_from_callers_to_the_called(page):
    visit(page, "graph")
    trivet.assert_tab_order(
        page.get_by_role("group", name="Services"),
        ["mobile-api", "storefront", "catalog", ..., "fraud-check", "ledger"],
    )


def test_a_service_is_found_and_opened_by_keyboard_alone(page):
    visit(page, "services")
    for key in ("Tab", "Enter", "Tab"):  # the skip button, then on from the heading
        page.keyboard.press(key)
    expect(page.get_by_label("Search services")).to_be_focused()
    page.keyboard.type("ledger")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="ledger", level=1)).to_be_focused()


def test_the_graph_is_explored_by_keyboard_alone(page):
    visit(page, "graph")
    page.get_by_role("button", name="mobile-api").focus()
    for key, name in [
        ("Tab", "storefront"),
        ("ArrowRight", "catalog"),
        ("ArrowRight", "inventory"),
        ("ArrowRight", "inventory"),  # it depends on nothing
        ("ArrowLeft", "catalog"),
    ]:
        page.keyboard.press(key)
        expect(page.get_by_role("button", name=name)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", pressed=True)).to_have_text(["catalog"])
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)
    expect(page.get_by_role("button", name="catalog")).to_be_focused()
