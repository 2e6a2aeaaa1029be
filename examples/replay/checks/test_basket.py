from playwright.sync_api import expect


def test_adding_a_tea(page):
    page.goto("/")
    expect(page.get_by_role("status")).to_have_text("In the basket: nothing")
    page.get_by_role("button", name="Add Assam").click()
    expect(page.get_by_role("status")).to_have_text("In the basket: Assam")
