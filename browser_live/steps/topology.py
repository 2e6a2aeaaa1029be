from browser_live.pages import follow, visit
from trivet import given, then, when


@given("I am on the page of a service that has a dependency")
def go_to_service(page, keys):
    visit(page, "services", keys.service)


@given("I have opened a deployed revision from the overview")
def go_to_revision(page, keys):
    page.goto("/")
    follow(page, "Services", keys.service)
    follow(page, "Revisions", keys.revision)


@when("I follow the dependency")
def follow_dependency(page, keys):
    follow(page, "Depends on", keys.dependency)


@when("I follow its target")
def follow_target(page, keys):
    follow(page, "Targets", keys.target)


@then("its {string} leads back to the service")
def back_to_service(page, keys, card: str):
    follow(page, card, keys.service)


@then("its {string} lead back to the revision")
def back_to_revision(page, keys, card: str):
    follow(page, card, keys.revision)
