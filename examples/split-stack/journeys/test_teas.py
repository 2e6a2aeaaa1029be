from playwright.sync_api import expect


def test_the_front_end_lists_what_the_api_holds(page, keys):
    page.goto("/")
    expect(page.get_by_role("listitem")).to_have_text(keys.teas)
