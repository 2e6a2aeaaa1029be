import pytest
from playwright.sync_api import expect

import trivet
from browser_det.pages import PAGES, visit


@pytest.mark.matrix
@pytest.mark.parametrize("name", PAGES)
def test_page(tab, name, variant):
    expected = PAGES[name]
    text = (variant.viewport == "phone" and expected.phone_text) or expected.text
    visit(tab, "not-found")  # the tab may be on this page already, drawn for another variant
    visit(tab, name)
    expect(tab).to_have_title(f"{expected.headings[0]} - Fleet")
    expect(tab.get_by_role("main")).to_have_text(text, use_inner_text=True)
    trivet.assert_layout(tab)
    trivet.assert_accessible(tab)
