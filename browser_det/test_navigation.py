import pytest
from playwright.sync_api import expect

import trivet


def follow(page, link, to):
    page.get_by_role("main").get_by_role("link", name=link, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(to)


def test_links_lead_from_the_overview_to_a_target_and_history_leads_back(page):
    page.goto("/fleet/")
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
    page.goto("/fleet/")
    follow(page, "payments", to="payments")
    follow(page, "Compare revisions", to="Compare 1.9.2 with 1.10.0")
    expect(page.get_by_role("region", name="Dependencies").get_by_role("listitem")).to_have_text(
        ["fraud-check Added", "ledger Kept"], use_inner_text=True
    )


def test_any_two_revisions_can_be_compared(page):
    page.goto("/fleet/")
    follow(page, "payments", to="payments")
    follow(page, "Compare revisions", to="Compare 1.9.2 with 1.10.0")
    trivet.submit_form(page, {"From": "1.8.0", "To": "1.9.2"})
    expect(page).to_have_title("Compare 1.8.0 with 1.9.2 - Fleet")
    expect(page.get_by_role("region", name="Changes").get_by_role("listitem")).to_contain_text(
        ["Documentation  Before Refunds are made by hand.  After None"], use_inner_text=True
    )
    trivet.submit_form(page, {"To": "1.8.0"})
    expect(page.get_by_role("region", name="Changes")).to_contain_text("No field differs.")


def test_the_demo_build_needs_nothing_outside_its_own_path(page, base_url):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/fleet/#/services")
    expect(page.get_by_role("status")).to_have_text("11 of 11 services")  # on two pages
    assert [url for url in requested if not url.startswith(f"{base_url}/fleet/")] == []


@pytest.mark.matrix(viewports=["phone"], schemes=["light"])
def test_history_returns_to_the_same_place_in_a_long_list(page):
    page.goto("/fleet/")
    page.get_by_role("link", name="ledger").scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    assert place > 300
    follow(page, "ledger", to="ledger")
    for move in (page.go_back, page.reload):
        move()
        expect(page).to_have_title("Overview - Fleet")
        trivet.eventually(lambda: page.evaluate("scrollY"), equals=place)


@pytest.mark.matrix(viewports=["phone"], schemes=["light"])
def test_a_service_opens_at_its_top_and_then_in_sight_in_the_graph(page):
    page.goto("/fleet/")
    follow(page, "ledger", to="ledger")  # far down the overview
    trivet.eventually(lambda: page.evaluate("scrollY"), equals=0)
    follow(page, "Show in graph", to="Dependency graph")
    expect(page.get_by_role("button", pressed=True)).to_have_text(["ledger"])
    expect(page.get_by_role("button", pressed=True)).to_be_in_viewport(ratio=1)
    trivet.assert_layout(page)


def test_the_menu_marks_where_the_visitor_is(page):
    page.goto("/fleet/")
    menu = page.get_by_role("navigation", name="Main")
    for name in ("Services", "Graph", "Alerts", "Sources", "Overview"):
        menu.get_by_role("link", name=name).click()
        expect(menu.locator("[aria-current=page]")).to_have_text([name])
        expect(page.get_by_role("heading", level=1)).to_be_focused()
