"""The site as pytest-playwright checks it: a test, a context and a route for each page."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import Page, Route

DECLARED = json.loads(Path("diagrams.json").read_bytes())
ORIGIN = os.environ["SITE_ORIGIN"]


@pytest.fixture(scope="session")
def browser_type_launch_args() -> dict[str, str | None]:
    return {"executable_path": os.environ["TRIVET_BROWSER"] or None}


@pytest.mark.parametrize("path", DECLARED)
def test_page(page: Page, path: str) -> None:
    faults: list[str] = []

    def stay_on_site(route: Route) -> None:
        if route.request.url.startswith(f"{ORIGIN}/"):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("response", lambda answer: faults.append(answer.url) if answer.status == 404 else None)
    page.route("**/*", stay_on_site)
    page.add_init_script(path="diagrams.js")
    page.goto(ORIGIN + path)

    # This looks on every frame. expect() would back off between looks, and lose time.
    drawn = page.wait_for_function("count => drawnDiagrams(count)", arg=len(DECLARED[path]))
    texts = drawn.json_value()
    for (label,), text in zip(DECLARED[path], texts, strict=True):
        assert label in text
    assert faults == []
    with Path("seen.jsonl").open("a") as record:
        record.write(json.dumps(texts) + "\n")
