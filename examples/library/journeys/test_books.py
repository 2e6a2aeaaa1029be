from playwright.sync_api import expect


def test_a_reader_opens_a_book(page, keys):
    page.goto("/")
    page.get_by_role("link", name=keys.book.title).click()

    expect(page).to_have_url(f"/books/{keys.book.key}")
    expect(page.get_by_role("heading")).to_have_text(keys.book.title)
