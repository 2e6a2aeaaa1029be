"""The defects runner, on a small repository whose suite needs no browser."""

import shutil
from dataclasses import replace

import pytest

from defects.defect import CannotRun, Defect
from defects.runner import run
from defects.scratch import REPOSITORY, Scratch

FILES = {
    "pytest.ini": "[pytest]\naddopts = -pno:playwright -pno:anyio -pno:hypothesispytest",
    "demo/fleet/__init__.py": "SHIPS = 3  # afloat",
    "demo/scenario/__init__.py": "",
    "suite/test_ships.py": """
from fleet import SHIPS

def test_few():
    assert SHIPS < 5, "too many"

def test_exact():
    unused = "sunk"
    assert SHIPS == 3, f"it has {SHIPS}"
""",
}
NINE = Defect("nine", "suite", "demo/fleet/__init__.py", "3", "9", reason="it has 9")


@pytest.fixture
def repository(tmp_path):
    root = tmp_path / "repository"
    shutil.copytree(REPOSITORY / "defects", root / "defects")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def try_out(repository, *defects):
    return run(defects, Scratch(repository.parent / "unbroken", repository), repository.parent, 2)


def test_a_defect_is_caught_in_a_copy_even_after_another_failure(repository, capsys):
    assert try_out(repository, NINE)
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "caught    nine: suite/test_ships.py::test_exact",
        "1 of 1 defects caught",
    ]
    assert (repository / NINE.file).read_text() == "SHIPS = 3  # afloat"


@pytest.mark.slow
def test_a_pass_or_a_failure_for_another_reason_is_a_miss(repository, capsys):
    assert not try_out(
        repository,
        replace(NINE, name="harmless", old="afloat", new="adrift"),
        replace(NINE, name="only-in-the-source", reason="sunk"),
        replace(NINE, name="never-collected", new="(", reason="SyntaxError"),
    )
    output = capsys.readouterr().out
    assert "MISSED    harmless: suite passed" in output
    assert "MISSED    only-in-the-source: suite failed, but no failure matches 'sunk'" in output
    assert "MISSED    never-collected" in output
    assert output.endswith("\n0 of 3 defects caught\n")


def test_a_suite_that_already_fails_proves_nothing(repository):
    (repository / NINE.file).write_text("SHIPS = 9  # was 3")
    with pytest.raises(CannotRun, match="suite fails on the unbroken copy"):
        try_out(repository, NINE)


def test_an_edit_that_no_longer_fits_is_refused(repository):
    with pytest.raises(CannotRun, match="holds 'BOATS' 0 times"):
        try_out(repository, replace(NINE, old="BOATS"))


def test_a_copy_that_would_run_the_installed_scenario_is_refused(repository):
    shutil.rmtree(repository / "demo" / "scenario")
    with pytest.raises(CannotRun, match=r"would not run its own demo/.*scenario"):
        try_out(repository, NINE)
