"""The same journeys as journeys.spec.js."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect


@pytest.mark.parametrize("number", range(int(os.environ["JOURNEYS"])))
def test_borrowing_a_book(page: Page, number: int) -> None:
    page.goto("/")
    page.get_by_label("Shelf").select_option("ABCDE"[number % 5])
    page.get_by_role("button", name=f"Book {number % 100}", exact=True).click()
    page.get_by_label("Reader").fill(f"Reader {number}")
    page.get_by_role("button", name="Borrow").click()
    expect(page.get_by_label("Loans")).to_have_text("1 on loan")
    with Path("finished.txt").open("a") as finished:
        finished.write(f"{number}\n")
