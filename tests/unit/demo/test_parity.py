"""The two surfaces differ by the reconciler's capability, and by nothing else."""

import tomllib
from collections import Counter

from scenario import SURFACES, facts_on
from scenario.projections import write_inputs


def generated(folder, surface):
    write_inputs(folder, surface)
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_the_files_differ_only_by_the_reconcilers_input(tmp_path):
    full, lite = generated(tmp_path / "full", "full"), generated(tmp_path / "lite", "lite")
    assert b"checkout-staging" in full.pop("cluster.json")
    assert full == lite
    assert len(lite) == 15


def test_the_facts_differ_only_by_those_about_targets():
    full, lite = facts_on("full"), facts_on("lite")
    left_out = [fact for fact in full if fact not in lite]
    assert [fact for fact in full if fact not in left_out] == lite
    assert Counter(type(fact).__name__ for fact in left_out) == {
        "OneTarget": 11,
        "SourceHealthy": 1,
    }
    assert {fact.needs for fact in left_out} == {"operational-target"}
    assert {fact.needs for fact in lite} == {None}


def test_the_live_suite_gives_each_surface_the_scenarios_capabilities(pytestconfig):
    table = tomllib.loads(pytestconfig.inipath.read_text())["tool"]["trivet"]["suites"]["live"]
    assert {name: set(each["capabilities"]) for name, each in table["surfaces"].items()} == SURFACES
