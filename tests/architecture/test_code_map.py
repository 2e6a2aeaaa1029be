"""The map of the code names only files that exist, and every package."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src/trivet"
NAMED = set(re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/project/code-map.md").read_text()))


def test_each_path_on_the_map_exists():
    assert [name for name in NAMED if not [*SOURCE.rglob(name), *ROOT.glob(name)]] == []


def test_each_package_is_on_the_map():
    assert {f"{file.parent.name}/" for file in SOURCE.glob("*/__init__.py")} - NAMED == set()
