"""The manual's live examples, run as a reader would."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from trivet.hosting.readiness import free_port

pytestmark = pytest.mark.slow


EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def example(user_project):
    def copy(name):
        shutil.copytree(EXAMPLES / name, user_project.root, dirs_exist_ok=True)
        return user_project

    return copy


def test_from_a_running_product_to_a_first_journey(example):
    project, port = example("library"), str(free_port())
    table = project.root / "pyproject.toml"
    table.write_text(table.read_text().replace("8000", port))
    with subprocess.Popen([sys.executable, "product.py", port], cwd=project.root) as product:
        try:
            ready = project.trivet("ready", "--keys", "keys.json")
            outcome = project.pytest("journeys")
        finally:
            product.kill()

    assert ready.stdout.endswith("1 of 1 facts\nSuite 'live' is ready on surface 'default'.\n")
    assert json.loads((project.root / "keys.json").read_text())["keys"]["book"]["title"] == "Emma"
    assert outcome.code == 0, outcome.output
    outcome.assert_passed("test_a_reader_opens_a_book")


def test_the_driver_class(example):
    project = example("library")
    project.env["TRIVET_DRIVER"] = "drivers:Local"
    # Should the driver be ignored, the table must not lead to somebody's port 8000.
    table = project.root / "pyproject.toml"
    table.write_text(table.read_text().replace("8000", "{port}"))
    ready = project.trivet("ready")
    assert ready.returncode == 0, ready.stderr
    assert "1 of 1 facts" in ready.stdout


def test_the_manuals_csrf_header_lets_api_post_to_django(example):
    page = (EXAMPLES.parent / "docs/how-to/login.md").read_text()
    recipe = page.partition("def member(page, context, base_url):")[2].partition("```")[0]
    project = example("django")
    roles = project.root / "journeys/roles.py"
    plain = roles.read_text().replace("(page, ", "(page, context, base_url, ")
    test = "def test_post(api): api.post('/login/').raise_for_status(); assert 0, api.base_url"
    project.write({"journeys/test_notes.py": test})

    refused = project.pytest("-p", "django").failure("test_post")
    roles.write_text(plain + recipe)
    accepted = project.pytest("-p", "django").failure("test_post")

    assert "CSRF verification failed" in refused
    assert "AssertionError: URL('http://localhost:" in accepted  # and Referer is no secret
