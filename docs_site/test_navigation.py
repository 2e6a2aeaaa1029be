"""Trivet generates this suite's other tests from diagrams.yml."""

from playwright.sync_api import expect

import trivet


def test_a_click_leads_from_the_written_diagram_to_the_generated_one_without_a_reload(page):
    with page.expect_response("**/sitemap.xml"):
        page.goto("/")
    trivet.assert_diagrams(page, [["Fixed suite", "Live suite", "Docs suite"]])
    page.evaluate("window.firstDocument = true")

    page.get_by_role("article").get_by_role("link", name="finding codes").first.click()

    expect(page.get_by_role("heading", level=1)).to_contain_text("Finding codes")
    expect(page.get_by_role("heading", name="diagram-syntax")).to_be_visible()
    trivet.assert_diagrams(page, [["Build", "Draw", "Navigate"]])
    assert page.evaluate("window.firstDocument") is True
