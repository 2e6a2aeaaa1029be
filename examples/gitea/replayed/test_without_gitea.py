"""The first of the journeys, from a recording. `page.request` is replayed too."""

from base64 import b64encode

from playwright.sync_api import expect

from server.account import PASSWORD, USER

BASIC = {"Authorization": "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()}
REPOSITORY = f"{USER}/kitchen"


def test_a_member_opens_an_issue(page):
    page.goto("/user/login")
    page.get_by_label("Username or Email Address").fill(USER)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_role("button", name="Sign In", exact=True).click()
    page.wait_for_url("/")
    created = page.request.post("/api/v1/user/repos", data={"name": "kitchen"}, headers=BASIC)
    expect(created).to_be_ok()

    page.goto(f"/{REPOSITORY}/issues")
    page.get_by_role("link", name="New Issue").click()
    page.get_by_placeholder("Title").fill("The kettle is cold")
    page.get_by_placeholder("Leave a comment").fill("Since Tuesday.")
    page.get_by_role("button", name="Create Issue").click()

    expect(page.get_by_role("heading", name="The kettle is cold").first).to_be_visible()
    [issue] = page.request.get(f"/api/v1/repos/{REPOSITORY}/issues").json()
    assert (issue["title"], issue["body"]) == ("The kettle is cold", "Since Tuesday.")
