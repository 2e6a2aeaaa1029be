from playwright.sync_api import expect


def results(page):
    return page.get_by_role("table").get_by_role("link")


def test_search_matches_every_word_in_a_name_owner_or_summary(page):
    page.goto("/fleet/#/services")
    for words, names in {
        "STORE": ["storefront"],
        "money": ["fraud-check", "ledger", "payments"],
        "payment  money risk": ["fraud-check"],
    }.items():
        page.get_by_label("Search services").fill(words)
        expect(results(page)).to_have_text(names)
    expect(page.get_by_role("status")).to_have_text("1 of 11 services")


def test_a_search_with_no_match_says_so(page):
    page.goto("/fleet/#/services?q=%3Cb%3E")
    expect(page.get_by_label("Search services")).to_have_value("<b>")
    expect(page.get_by_role("status")).to_have_text("0 of 11 services")
    expect(page.get_by_text("No service matches.")).to_be_visible()


def test_a_search_survives_reload_and_back(page):
    page.goto("/fleet/#/services")
    page.get_by_label("Search services").fill("orders")
    page.reload()
    expect(results(page)).to_have_text(["checkout", "notifications"])
    results(page).last.click()
    expect(page).to_have_title("notifications - Fleet")
    page.go_back()
    expect(page.get_by_label("Search services")).to_have_value("orders")
    expect(results(page)).to_have_text(["checkout", "notifications"])
