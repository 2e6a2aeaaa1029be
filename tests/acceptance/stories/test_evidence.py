import hashlib
import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
from PIL import Image
from support.project import Project
from support.stories import feature, shop

pytestmark = pytest.mark.slow


SCHEMA = Path(__file__).parents[3] / "docs" / "evidence.schema.json"
CAPTURES = """
[tool.trivet.stories.captures]
till = { case = "pay", address = "/paint.html", viewports = ["phone", "desktop"] }
receipt = { case = "pay", wait_for = "body" }
moment = { case = "look", viewports = ["phone"] }
"""
PAINT = """<!doctype html><title>Paint</title><body style="margin: 40px">Wet
<script>document.body.style.background = location.search.slice(1) || localStorage.colour</script>"""
STEPS = """
    from trivet import given, then

    @given("I chose {word}")
    def choose(page, colour):
        page.goto("/")
        page.evaluate("colour => localStorage.colour = colour", colour)

    @then("{word} is at {string}")
    def hand_over(capture, name, address):
        capture(name, address)

    @then("the page is green for a moment")
    def moment(page, capture):
        page.goto("/paint.html?lime")
        capture("moment", page)
        assert page.viewport_size == {"width": 1280, "height": 720}
        page.goto("/")
"""
CASES = {
    "pay": 'Given I chose red\nThen receipt is at "/paint.html?blue"',
    "look": 'Then the page is green for a moment\nAnd receipt is at "/paint.html?black"',
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """With the evidence of one good run."""
    files = {"journeys/a.feature": feature(CASES), "journeys/steps.py": STEPS}
    project = shop(Project(tmp_path_factory.mktemp("evidence")), files, CAPTURES)
    project.write({"site/paint.html": PAINT})
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], [*who, "commit", "--allow-empty", "--no-gpg-sign", "-m", "Begin"]):
        subprocess.run(["git", *command], cwd=project.root, check=True, capture_output=True)
    outcome = project.pytest("-n2", "--evidence", "out")
    assert outcome.code == 0, outcome.output
    return project


def test_the_manifest_describes_the_pictures(project):
    out = project.root / "out"
    manifest = json.loads((out / "manifest.json").read_text())
    jsonschema.validate(manifest, json.loads(SCHEMA.read_text()))
    head = subprocess.check_output(["git", "log", "--format=%H"], cwd=project.root, text=True)
    assert manifest["commit"] == head.strip()
    assert [(c["id"], c["story"], c["rule"], c["case"]) for c in manifest["captures"]] == [
        ("moment", "shop", "shop.rule", "look"),
        ("receipt", "shop", "shop.rule", "pay"),
        ("till", "shop", "shop.rule", "pay"),
    ]
    assert manifest["captures"][2]["steps"] == CASES["pay"].split("\n")
    seen = []
    for image in (image for capture in manifest["captures"] for image in capture["images"]):
        content = (out / image["path"]).read_bytes()
        assert image["sha256"] == hashlib.sha256(content).hexdigest()
        assert image["size"] == len(content)
        with Image.open(out / image["path"]) as picture:
            assert picture.size == (image["viewport"]["width"], image["viewport"]["height"])
            seen.append((image["path"], picture.width, picture.convert("RGB").getpixel((9, 9))))
    assert seen == [
        ("assets/moment_phone_chromium.png", 375, (0, 255, 0)),
        ("assets/receipt_desktop_chromium.png", 1280, (0, 0, 255)),
        ("assets/till_desktop_chromium.png", 1280, (255, 0, 0)),
        ("assets/till_phone_chromium.png", 375, (255, 0, 0)),
    ]
    assert len(contents(out)) == 5


def test_another_run_writes_the_same_bytes(project):
    assert project.pytest("--evidence", "again").code == 0
    first, second = (project.root / name / "manifest.json" for name in ("out", "again"))
    assert first.read_bytes() == second.read_bytes()


def test_a_capture_whose_case_did_not_run_fails_and_keeps_the_last_evidence(project):
    before = contents(project.root / "out")
    outcome = project.pytest("--evidence", "out", "--tags", "case:look")
    outcome.assert_passed("look")
    assert outcome.code == 1
    assert "The capture 'till' was not taken: pay did not run." in outcome.output
    assert contents(project.root / "out") == before


def test_each_way_of_missing_a_capture_fails_its_case(project, user_project):
    table = """
        [tool.trivet.stories.captures]
        forgotten = { case = "forgets" }
        lost = { case = "loses", address = "/nowhere" }
        odd = { case = "odd-size", address = "/", viewports = ["phnoe"] }
        fine = { case = "passes", address = "/", wait_for = "h1" }
    """
    cases = dict.fromkeys(["forgets", "loses", "odd-size", "passes"], "Given nothing")
    cases |= {
        "unknown": 'Then forgoten is at "/"',
        "twice": 'Then lost is at "/"',
        "blank": 'Then forgotten is at ""',
    }
    steps = STEPS + '\n    @given("nothing")\n    def nothing(): ...'
    shop(user_project, {"journeys/a.feature": feature(cases), "journeys/steps.py": steps}, table)
    before = contents(project.root / "out")

    outcome = user_project.pytest("--evidence", str(project.root / "out"))

    outcome.assert_passed("passes")
    assert 'no step called capture("forgotten", ...)' in outcome.failure("forgets")
    assert "'lost' was not taken. /nowhere responded with status 404." in outcome.failure("loses")
    assert "Did you mean 'phone'?" in outcome.failure("odd-size")
    assert "Did you mean 'forgotten'?" in outcome.failure("unknown")
    assert "already sets `address`" in outcome.failure("twice")
    assert "a URL or a Page, not ''" in outcome.failure("blank")
    assert contents(project.root / "out") == before
