import pytest
from playwright.sync_api import expect

import trivet


@pytest.fixture(autouse=True)
def on_the_graph(page):
    page.goto("/fleet/#/graph")


def node(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_line_shows_whether_its_dependency_is_declared_and_observed(page):
    expect(page.locator(".graph path")).to_have_count(13)
    expect(page.locator(".graph path.undeclared")).to_have_count(1)
    expect(page.locator(".graph path.unused")).to_have_count(1)


def test_an_arrowhead_points_at_the_service_that_is_depended_on(page):
    node(page, "ledger").click()  # payments depends on it, and it depends on nothing
    line = page.locator(".graph path.lit")
    expect(line).to_have_css("marker-end", 'url("#arrowhead")')
    expect(page.locator("marker#arrowhead")).to_be_attached()
    tip = line.evaluate(
        "p => p.getPointAtLength(p.getTotalLength()).matrixTransform(p.getScreenCTM()).x"
    )
    assert 0 < node(page, "ledger").bounding_box()["x"] - tip <= 10  # room for the arrowhead


def test_selecting_a_service_shows_its_dependencies_and_keeps_the_focus(page):
    node(page, "catalog").click()
    node(page, "payments").click()
    expect(page.get_by_role("button", pressed=True)).to_have_text(["payments"])
    expect(node(page, "payments")).to_be_focused()
    expect(page.locator(".graph path.lit")).to_have_count(3)
    expect(page.get_by_role("region", name="Selection")).to_have_text(
        """payments Degraded
        Depends on
          fraud-check  13 calls  Declared and observed
          ledger       11 calls  Declared and observed
        Used by
          checkout     13 calls  Declared and observed""",
        use_inner_text=True,
    )
    trivet.assert_accessible(page)
    node(page, "payments").click()
    expect(page.get_by_role("button", pressed=True)).to_have_count(0)


def test_a_selection_survives_reload_and_back(page):
    node(page, "search").click()
    page.reload()
    page.get_by_role("region", name="Depends on").get_by_role("link", name="8 calls").click()
    expect(page).to_have_title("search to pricing - Fleet")
    page.go_back()
    expect(page.get_by_role("button", pressed=True)).to_have_text(["search"])


def test_a_degraded_service_is_not_told_by_colour_alone(page):
    expect(node(page, "payments")).to_have_accessible_description("degraded")
