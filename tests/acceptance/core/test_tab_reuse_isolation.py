"""Random tests see the same in reused contexts as in fresh ones."""

import json
import os
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
import support
from support.project import Project
from support.reuse import needs_reuse

pytestmark = needs_reuse
FILES = Path(support.__file__).with_name("traces_left")
SERVERS = {
    "files": 'serve = "site"',
    "server": 'start = "python server.py {port}"\nlong_polls = ["/late"]',
}


def run(folder, settings):
    project = Project(folder)
    shutil.copytree(FILES, project.root, dirs_exist_ok=True)
    (project.root / "random_tests.py").rename(project.root / "test_random.py")
    suite = f'[tool.trivet.suites.shop]\nkind = "fixed"\ntests = "."\n{settings}'
    project.write({"pyproject.toml": suite}).env["SEED"] = os.environ.get("SEED", "1")
    outcome = project.pytest()
    assert outcome.code == 0, outcome.output
    return [json.loads(line) for line in project.lines("seen.jsonl")]


@pytest.mark.parametrize("server", SERVERS)
def test_no_test_can_tell(server, tmp_path_factory):
    fresh = run(tmp_path_factory.mktemp("fresh"), f"{SERVERS[server]}\nreuse_tabs = false")
    reused = run(tmp_path_factory.mktemp("reused"), SERVERS[server])

    for earlier, expected, actual in zip([{}, *reused], fresh, reused, strict=False):
        assert actual["seen"] == expected["seen"], (earlier.get("actions"), actual["actions"])
    assert len(reused) == len(fresh) > 20
    assert in_the_process_of_the_test_before(fresh) == 0
    assert in_the_process_of_the_test_before(reused) >= 5
    assert not any(test["cached"] for test in fresh)
    assert any(test["cached"] for test in reused) == (server == "files")


def in_the_process_of_the_test_before(tests):
    return sum(one["process"] == other["process"] for one, other in pairwise(tests))
