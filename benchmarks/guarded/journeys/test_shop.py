import os

import pytest
from playwright.sync_api import Page, expect


@pytest.mark.parametrize("repeat", range(int(os.environ["TESTS"])))
def test_adding_to_the_basket(page: Page, repeat: int) -> None:
    page.goto("/")
    page.get_by_role("button", name="Add teapot").click()
    expect(page.get_by_role("status")).to_have_text("In the basket: teapot")
