import pytest
from playwright.sync_api import expect

from trivet import then, when


@pytest.fixture
def heading(page):
    return page.get_by_role("heading", level=1)


@when("I open the front page")
def open_front_page(page):
    page.goto("/")


@then("its heading is {string}")
def check_heading(heading, text):
    expect(heading).to_have_text(text)
