import pytest

from browser_live.pages import expect_to_show, follow, visit


def test_from_the_overview_to_a_revision(page, keys):
    page.goto("/")
    follow(page, "Services", keys.service)
    follow(page, "Revisions", keys.revision)

    page.reload()
    expect_to_show(page, keys.revision)


@pytest.mark.needs("operational-target")
def test_from_the_overview_to_a_target_and_back_to_its_revision(page, keys):
    page.goto("/")
    follow(page, "Services", keys.service)
    follow(page, "Revisions", keys.revision)
    follow(page, "Targets", keys.target)
    follow(page, "Details", keys.revision)


def test_a_dependency_leads_there_and_back(page, keys):
    visit(page, "services", keys.service)
    follow(page, "Depends on", keys.dependency)
    follow(page, "Used by", keys.service)
