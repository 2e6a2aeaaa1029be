import pytest
from notes.models import Note
from playwright.sync_api import expect


@pytest.mark.parametrize("text", ["Buy tea", "Descale the kettle"])
def test_an_author_sees_a_note(page, text):
    Note.objects.create(text=text)
    page.goto("/")
    expect(page.get_by_role("listitem")).to_have_text([text])


@pytest.mark.login(None)
def test_a_visitor_must_sign_in(page):
    page.goto("/")
    expect(page.get_by_role("heading")).to_have_text("Sign in")
