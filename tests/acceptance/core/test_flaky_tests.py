"""A test that passes on a retry fails the run until it is accepted, and is named from then on."""

import json

import pytest
import yaml
from support.plain_suite import project_in

TESTS = """
    import os
    from collections import Counter

    import pytest

    pytestmark = pytest.mark.flaky(reruns=2)
    attempts = Counter()

    @pytest.mark.parametrize("name", ["old", "quiet", "new", "broken"])
    def test_it(name):
        attempts[name] += 1
        assert name not in os.environ.get("BROKEN", "")
        assert attempts[name] > 1 or name not in os.environ["FLAKY"], "cold cache"
"""
NAMED = "e2e/test_app.py::test_it[{}] passed only on a retry, and known.yml lists it as flaky."


def listed(project):
    [finding] = yaml.safe_load((project.root / "known.yml").read_text())["findings"]
    assert (finding["code"], finding["intermittent"]) == ("flaky-test", True)
    return [test.partition("[")[2].rstrip("]") for test in finding["tests"]]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = project_in(tmp_path_factory.mktemp("flaky"), {"e2e/test_app.py": TESTS})
    project.env["FLAKY"] = "old quiet broken"
    run = project.pytest("--trivet-accept", "-n", "1")
    assert run.code == 0, run.output
    assert listed(project) == ["broken", "old", "quiet"]
    return project


def test_a_known_one_is_named_and_a_new_one_or_one_that_never_passes_fails(project):
    project.env |= {"FLAKY": "old new", "BROKEN": "broken"}

    run = project.pytest("-n", "1")

    run.assert_passed("test_it[old]", "test_it[quiet]")
    assert "flaky-test It passed only after a retry" in run.failure("test_it[new]")
    assert "cold cache" in run.failure("test_it[new]")
    assert "'broken' not in 'broken'" in run.failure("test_it[broken]")
    assert (NAMED.format("old") in run.output, run.output.count("lists it as flaky")) == (True, 1)
    assert "known-finding-unused" not in run.output


def test_accepting_keeps_one_that_did_not_need_a_retry_and_adds_none_that_failed(project):
    project.env |= {"FLAKY": "", "BROKEN": "new"}
    assert project.pytest("--trivet-accept").code == 1
    assert listed(project) == ["broken", "old", "quiet"]


def test_joined_shards_name_a_known_one_and_give_a_new_one_its_code(project):
    project.env |= {"FLAKY": "old new", "BROKEN": ""}
    for index in (1, 2):
        project.pytest(f"--trivet-shard={index}/2")

    done = project.trivet_in_process("report", "reports/shards", "--json", "run.json")

    tests = json.loads((project.root / "run.json").read_text())["tests"]
    [failed] = [test for test in tests if test["verdict"] != "passed"]
    assert (done.returncode, failed["name"]) == (1, "e2e/test_app.py::test_it[new]")
    assert [problem["code"] for problem in failed["problems"]] == ["flaky-test"]
    assert NAMED.format("old") in done.stdout
    assert "known-finding-unused" not in done.stdout
