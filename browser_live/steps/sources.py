from playwright.sync_api import expect

from browser_live.pages import follow
from fleet.model import Source
from trivet import World, given, then, when


class Submitted(World):
    source: Source


@given("a malformed trace export has been submitted")
def submit_malformed_traces(world: Submitted, lease):
    world.source = lease("malformed-traces").value


@when("I open it from the overview's unhealthy sources")
def go_to_source(world: Submitted, page):
    page.goto("/")
    follow(page, "Unhealthy sources", world.source)


@then("it is marked as unhealthy, with its problem")
def shows_problem(world: Submitted, page):
    expect(page.get_by_text("Unhealthy", exact=True)).to_be_visible()
    expect(page.get_by_role("region", name="Problem")).to_contain_text(world.source.problem)
