import pytest
from playwright.sync_api import expect

import trivet
from browser_det.pages import PAGES, visit


@pytest.mark.matrix
@pytest.mark.parametrize("name", PAGES)
def test_page(page, name, variant):
    expected = PAGES[name]
    text = (variant.viewport == "phone" and expected.phone_text) or expected.text
    visit(page, name)
    expect(page).to_have_title(f"{expected.headings[0]} - Fleet")
    expect(page.get_by_role("main")).to_have_text(text, use_inner_text=True)
    trivet.assert_layout(page)
    trivet.assert_accessible(page)
