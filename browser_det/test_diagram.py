from playwright.sync_api import expect

import trivet
from browser_det.pages import visit


def test_the_documentation_draws_its_diagram(page):
    visit(page, "service")
    page.get_by_role("link", name="Documentation").click()
    expect(page).to_have_title("checkout documentation - Fleet")
    labels = ["Basket", "Reserve stock", "Take payment", "Confirm order", "Release stock"]
    trivet.assert_diagrams(page, [labels])


def test_a_diagram_that_mermaid_refuses_leaves_the_text_and_a_reason(page):
    def break_the_diagram(route):
        answer = route.fetch().json()
        answer["item"]["documentation"]["diagram"] = "flowchart TD\n  a -->"
        route.fulfill(json=answer)

    page.route("**/api/services/service*", break_the_diagram)
    visit(page, "documentation")
    expect(page.get_by_role("alert")).to_contain_text("The diagram could not be drawn. Parse error")
    expect(page.get_by_text("Checkout reserves stock")).to_be_visible()
