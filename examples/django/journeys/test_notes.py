from notes.models import Note
from playwright.sync_api import expect


def test_an_author_sees_a_note(page):
    Note.objects.create(text="Buy tea")
    page.goto("/")
    expect(page.get_by_role("listitem")).to_have_text(["Buy tea"])


def test_only_a_visitor_is_asked_to_sign_in(page, page_as):
    for tab, heading in [(page, "Notes"), (page_as("author"), "Notes"), (page_as(None), "Sign in")]:
        tab.goto("/")
        expect(tab.get_by_role("heading")).to_have_text(heading)
