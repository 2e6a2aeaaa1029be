import pytest
from playwright.sync_api import expect

import trivet


def follow(page, link, to):
    page.get_by_role("main").get_by_role("link", name=link, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(to)


def test_links_lead_from_the_overview_to_a_target_and_history_leads_back(page):
    page.goto("/")
    follow(page, "payments", to="payments")
    follow(page, "payments 1.10.0", to="payments 1.10.0")
    follow(page, "payments-production", to="payments-production")
    expect(page.locator("[aria-current=page]")).to_have_text(["Services"])
    page.reload()
    expect(page).to_have_title("payments-production - Fleet")
    for title in ("payments 1.10.0", "payments", "Overview"):
        page.go_back()
        expect(page).to_have_title(f"{title} - Fleet")


def test_a_service_compares_its_two_newest_revisions_by_number(page):
    page.goto("/")
    follow(page, "payments", to="payments")
    follow(page, "Compare revisions", to="Compare 1.9.2 with 1.10.0")
    expect(page.get_by_role("region", name="Dependencies").get_by_role("listitem")).to_have_text(
        ["fraud-check Added", "ledger Kept"], use_inner_text=True
    )


@pytest.mark.matrix(viewports=["phone"], schemes=["light"])
def test_a_service_opens_at_its_top_and_then_in_sight_in_the_graph(page):
    page.goto("/")
    follow(page, "ledger", to="ledger")  # far down the overview
    trivet.eventually(lambda: page.evaluate("scrollY"), equals=0)
    follow(page, "Show in graph", to="Dependency graph")
    expect(page.get_by_role("button", pressed=True)).to_have_text(["ledger"])
    expect(page.get_by_role("button", pressed=True)).to_be_in_viewport(ratio=1)
    trivet.assert_layout(page)


def test_the_menu_marks_where_the_visitor_is(page):
    page.goto("/")
    menu = page.get_by_role("navigation", name="Main")
    for name in ("Services", "Graph", "Alerts", "Sources", "Overview"):
        menu.get_by_role("link", name=name).click()
        expect(menu.locator("[aria-current=page]")).to_have_text([name])
        expect(page.get_by_role("heading", level=1)).to_be_focused()
