"""The manual's page on recording a back end, followed from top to bottom."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/how-to/replay.md").read_text(encoding="utf-8")
EXAMPLE = ROOT / "examples/replay"


def replay_settings(folder):
    settings = tomllib.loads((folder / "pyproject.toml").read_text())
    [suite] = settings["tool"]["trivet"]["suites"].values()
    return suite["replay"]


@pytest.mark.slow
def test_setting_up_recording_replaying_and_checking(user_project):
    record, replay, check = (line.split() for line in re.findall(r"(?m)^\| `pytest(.*?)` \|", PAGE))
    shutil.copytree(EXAMPLE / "site", user_project.root / "site")
    api = (EXAMPLE / "api.py").read_text()
    user_project.write({"api.py": api})

    words = re.search(r"```sh\ntrivet (.*)", PAGE.replace("\\\n", ""))[1]
    init = user_project.trivet_in_process(*shlex.split(words))
    assert "Next: pytest --trivet-record browser_det" in init.stdout, init.stdout + init.stderr
    assert replay_settings(user_project.root) == replay_settings(EXAMPLE)

    shutil.copy(EXAMPLE / "checks/test_basket.py", user_project.root / "browser_det")
    chosen = ["-k", "adding or title"]
    assert user_project.pytest(*record, *chosen).code == 0

    user_project.write({"api.py": api.replace('"items"', '"lines"')})
    assert user_project.pytest(*replay, *chosen).code == 0

    failure = user_project.pytest(*check, "-k", "title").failure(
        "test_the_front_page_has_a_title_and_text"
    )
    assert "GET /api/basket: the field items is gone" in failure
