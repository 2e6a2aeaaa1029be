"""The same journeys as journeys.spec.js."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import Page, expect

SERVICES = json.loads(Path("services.json").read_bytes())


@pytest.mark.parametrize("number", range(int(os.environ["JOURNEYS"])))
def test_finding_a_service(page: Page, number: int) -> None:
    name = SERVICES[number % len(SERVICES)]
    page.goto("/fleet/#/services")
    page.get_by_label("Search services").fill(name)
    page.get_by_role("table").get_by_role("link", name=name, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    with Path("finished.txt").open("a") as finished:
        finished.write(f"{number}\n")
