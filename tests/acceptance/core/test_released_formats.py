"""Files that release 1 stored still open, whole."""

import json
import platform
import shutil
from pathlib import Path

import pytest
from support.docs import scan
from support.released import FILES

V1 = Path(__file__).parents[2] / "data/v1"


@pytest.fixture
def project(user_project):
    return user_project.write(FILES)


def test_declarations_are_compared_with_the_site(project):
    shutil.copy(V1 / "diagrams.yml", project.root)
    project.write({"manual/index.html": FILES["manual/index.html"].replace("Basket", "Cart")})

    result = scan(project, "manual", "--declarations", "diagrams.yml", "--only", "/")

    assert result.errors() == {("diagram-label", "/")}
    assert "[Basket]" in result.finding("diagram-label")["message"]


@pytest.mark.parametrize("names", [["report.json"], ["shard-1.json", "shard-2.json"]])
def test_reports_are_read_and_merged(project, names):
    done = project.trivet("report", *(str(V1 / name) for name in names), "--json", "again.json")

    stored = json.loads((V1 / "report.json").read_text())
    again = json.loads((project.root / "again.json").read_text())
    assert done.returncode == 1, done.stderr
    assert {key: again[key] for key in stored} == stored


def test_a_baseline_is_compared_and_evidence_is_replaced(project, chromium):
    [stored] = (V1 / "screenshots").iterdir()
    shutil.copytree(V1 / "evidence", project.root / "evidence")
    shutil.copytree(stored, project.root / "journeys/screenshots" / stored.name)
    if stored.name.partition(".")[0] != (build := folder_for(chromium)).partition(".")[0]:
        shutil.copytree(stored, project.root / "journeys/screenshots" / build)

    settings = FILES["pyproject.toml"].replace(
        'serve = "site"', 'serve = "site"\n    secrets = ["KEY"]'
    )
    project.write({"pyproject.toml": settings}).env["KEY"] = "on no page"

    same = project.pytest("journeys", "--evidence", "evidence")
    project.env["COLOUR"] = "red"
    changed = project.pytest("journeys/test_looks.py")

    assert same.code == 0, same.output
    assert "screenshot-differs" in changed.failure("test_box")


def folder_for(browser):
    """As release 1 named it. The baseline is a plain box, which every build draws alike."""
    product = browser.new_browser_cdp_session().send("Browser.getVersion")["product"]
    engine = "chromium-shell" if product.startswith("Headless") else "chromium"
    return f"{platform.system()}-{platform.machine()}-{engine}-{browser.version}".lower()
