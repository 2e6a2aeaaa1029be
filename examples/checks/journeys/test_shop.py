import pytest
from playwright.sync_api import expect

import trivet

# --8<-- [start:accepted]
SLOGAN = trivet.Accepted("color-contrast", ".slogan", reason="The brand's grey, until the redesign")
# --8<-- [end:accepted]


# --8<-- [start:page]
@pytest.mark.matrix
def test_the_order_page(page):
    page.goto("/")
    expect(page.get_by_text("Today is 14 March 2025.")).to_be_visible()
    trivet.assert_accessible(page, accept=[SLOGAN])
    trivet.assert_layout(page)
    # --8<-- [end:page]


# --8<-- [start:matrix]
@pytest.mark.matrix(viewports=["phone", "wide"], schemes=["dark"])
def test_the_column_is_narrow(page, variant):
    page.goto("/")
    width = {"phone": "343px", "wide": "480px"}[variant.viewport]
    expect(page.get_by_role("main")).to_have_css("width", width)
    # --8<-- [end:matrix]


# --8<-- [start:keyboard]
def test_the_keyboard(page):
    page.goto("/")
    trivet.assert_tab_order(page, ["Name", "Tea", ..., "Order"])
    trivet.assert_keyboard(page)
    # --8<-- [end:keyboard]


# --8<-- [start:screenshot]
def test_the_looks(page):
    page.goto("/")
    trivet.assert_screenshot(page, "home", mask=[page.locator("time")], full_page=True)
    trivet.assert_screenshot(page.get_by_role("form"), "form", tolerance=0.001)
    # --8<-- [end:screenshot]


# --8<-- [start:form]
def test_an_order(page):
    page.goto("/")
    trivet.submit_form(page, {"Name": "Ann", "Tea": "Assam", "Packets": 2, "Wrap as a gift": True})
    expect(page).to_have_url("/?token=4f9c&name=Ann&tea=Assam&packets=2&gift=on")
    # --8<-- [end:form]


# --8<-- [start:refusal]
def test_oolong_is_sold_out(page):
    page.goto("/")
    with pytest.raises(trivet.CheckFailed, match="'Oolong' of 'Tea' is disabled"):
        trivet.fill_form(page, {"Tea": "Oolong"})
    # --8<-- [end:refusal]


# --8<-- [start:eventually]
def test_an_order_is_sent_once(page):
    orders = []
    page.goto("/")
    page.on("request", lambda request: orders.append(request.url))
    trivet.submit_form(page, {"Name": "Ann", "Tea": "Assam"})
    trivet.eventually(lambda: sum("tea=Assam" in url for url in orders), equals=1)
    # --8<-- [end:eventually]
