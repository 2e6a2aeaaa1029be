"""Every test file has one level's home."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LEVELS = ["unit", "integration", "architecture", "acceptance", "release"]
HOMES = [*(f"tests/{level}" for level in LEVELS), "browser_det", "browser_live", "docs_site"]
# What these hold is run by `make test-gitea`, by the acceptance tests or by `make bench`.
PROJECTS_OF_THEIR_OWN = ["examples", "benchmarks", "src/trivet/scaffold/starters"]
STARTS_SOMETHING = re.compile(
    r"^(import|from) (subprocess|socket)\b|^def test_\w+\([^)]*\b(chromium|browser)\b"
    r"|\.(pytest|trivet)\(",
    re.MULTILINE,
)


def files_of_tests():
    for folder, children, names in os.walk(ROOT):
        children[:] = [name for name in children if name[0] != "." and name != "node_modules"]
        for name in names:
            if re.fullmatch(r"test_.*\.py|.*_test\.py|.*\.feature", name):
                yield Path(folder, name).relative_to(ROOT)


def test_no_test_file_is_homeless():
    places = HOMES + PROJECTS_OF_THEIR_OWN

    assert [file for file in files_of_tests() if not any(map(file.is_relative_to, places))] == []


def test_no_home_is_empty():
    files = list(files_of_tests())

    assert [home for home in HOMES if not any(file.is_relative_to(home) for file in files)] == []


def test_unit_tests_use_no_network_process_or_browser():
    units = (ROOT / "tests/unit").rglob("test_*.py")

    assert [file.name for file in units if STARTS_SOMETHING.search(file.read_text())] == []
