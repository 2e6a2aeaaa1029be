from browser_live.pages import expect_to_show, follow


def test_from_the_overview_to_a_revision(page, keys):
    page.goto("/")
    follow(page, "Services", keys.service)
    follow(page, "Revisions", keys.revision)

    page.reload()
    expect_to_show(page, keys.revision)
