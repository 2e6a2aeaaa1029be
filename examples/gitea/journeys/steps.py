"""`repository` is leased, and is all that these steps know of the code host's API."""

from playwright.sync_api import expect

from trivet import Issue, Repository, World, given, then, when


class Discussion(World):
    issue: Issue


@given("my repository has the issue {string}")
def open_issue(world: Discussion, repository: Repository, title: str):
    world.issue = repository.open_issue(title)


@when("I comment {string}")
def comment(world: Discussion, page, text: str):
    page.goto(world.issue.url)
    page.get_by_placeholder("Leave a comment").fill(text)
    page.get_by_role("button", name="Comment", exact=True).click()


@then("the issue's page shows {string}")
def shows(page, text: str):
    expect(page.get_by_role("paragraph").filter(has_text=text)).to_be_visible()


@then("the issue's comments are:")
def comments_are(world: Discussion, repository: Repository, table: list[str]):
    assert repository.comments(world.issue) == table
