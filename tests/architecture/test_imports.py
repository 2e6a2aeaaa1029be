"""Imports point one way, and the suites and examples see only what a user sees."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import trivet

ROOT = Path(__file__).parents[2]
USERS = ["browser_det", "browser_live", "docs_site", "examples", "demo"]


def imports_in(source):
    """Each imported name, dotted: `from a import b` is `a.b`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_under(folder):
    files = sorted((ROOT / folder).rglob("*.py"))
    assert files, f"{folder} has no Python file"
    return [(file.name, name) for file in files for name in imports_in(file.read_text())]


def test_the_layers_hold():
    linter = Path(sys.executable).with_name("lint-imports")

    result = subprocess.run([linter, "--no-cache"], cwd=ROOT, capture_output=True, text=True)

    assert (result.returncode, "1 kept, 0 broken" in result.stdout) == (0, True), result.stdout


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("src/trivet", {"fleet", "scenario", *USERS}), ("demo/fleet", {"scenario", "trivet"})],
)
def test_the_package_does_not_know_the_demo_nor_fleet_its_tests(folder, forbidden):
    assert [pair for pair in imports_under(folder) if pair[1].split(".")[0] in forbidden] == []


@pytest.mark.parametrize("folder", USERS)
def test_suites_and_examples_use_only_the_public_api(folder):
    public = {f"trivet.{name}" for name in trivet.__all__}

    used = [pair for pair in imports_under(folder) if pair[1].startswith("trivet.")]

    assert [pair for pair in used if pair[1] not in public] == []


def test_every_export_exists_and_is_documented():
    assert [name for name in trivet.__all__ if not getattr(trivet, name).__doc__] == []
