"""The lease pool's guarantees, against real Gitea."""

import json
import signal
import tempfile
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest

REPOSITORIES = "/api/v1/orgs/journeys/repos"
EXAMPLE = Path(__file__).parents[1]

# One worker takes them all, since each test needs the pool to itself.
pytestmark = pytest.mark.xdist_group("pool")


def plant(api, name, description="A stranger's"):
    repository = {"name": name, "description": description}
    return api.post(REPOSITORIES, json=repository).raise_for_status().json()["id"]


def left_on(api):
    return {each["name"]: each["id"] for each in api.read_all(REPOSITORIES)}


def test_two_runs_share_a_pool_and_no_slot_is_held_twice(api, machine, tmp_path):
    machines = [machine("competing"), machine("competing")]
    runs = [each.start("-n2", LOGS=str(tmp_path)) for each in machines]
    for code, output in [each.finish(run) for each, run in zip(machines, runs, strict=True)]:
        assert code == 0, output

    lines = [line for log in tmp_path.iterdir() for line in log.read_text().splitlines()]
    holds = sorted(map(json.loads, lines))
    assert len({identity for *_, identity in holds}) == 12
    assert {name for name, *_ in holds} == {"repositories-1", "repositories-2"}
    for (name, _, ended, _), (next_name, next_began, _, _) in pairwise(holds):
        assert name != next_name or ended < next_began
    assert left_on(api) == {}


def test_a_strangers_repository_survives_and_an_expired_one_is_reclaimed(api, machine):
    strangers = {name: plant(api, name) for name in ("repositories-1", "repositories-old")}
    expired = "trivet-lease/1 pool=repositories expires=2001-01-01T00:00:00Z token=0"
    plant(api, "repositories-2", expired)
    here = machine("ordinary")

    code, output = here.pytest()

    assert code == 0, output
    assert (here.folder / "leased").read_text() == "repositories-2"
    assert left_on(api) == strangers


def test_a_name_whose_files_gitea_has_yet_to_delete_is_passed_over(api, machine):
    plant(api, "repositories-1")
    home = f"gitea-{api.base_url.port}-*"
    [files] = Path(tempfile.gettempdir()).glob(f"{home}/**/repositories-1.git")
    aside = files.rename(files.with_name("aside"))
    api.delete("/api/v1/repos/journeys/repositories-1").raise_for_status()
    aside.rename(files)
    here = machine("ordinary")

    code, output = here.pytest()

    assert code == 0, output
    assert (here.folder / "leased").read_text() == "repositories-2"


def test_a_repository_made_again_under_a_leased_name_survives(api, machine):
    here = machine("replaced")
    _, output = here.pytest()
    assert "is no longer the slot that was leased, and was left alone" in output
    assert left_on(api) == {"repositories-1": int((here.folder / "made").read_text())}


def test_a_killed_workers_repository_is_reclaimed_and_named(api, machine):
    code, output = machine("killed").pytest("-n1")
    assert code == 1
    holder = "tests/test_holders.py::test_killed"
    assert f"never released. The slot repositories-1, leased by {holder}, was removed." in output
    assert left_on(api) == {}


def test_clean_removes_what_a_killed_run_left_by_identity(api, machine):
    here = machine("cut_off")
    assert here.pytest()[0] == -signal.SIGKILL
    assert left_on(api).keys() == {"repositories-1", "repositories-2"}
    stamp = api.read("/api/v1/repos/journeys/repositories-2")["description"]
    api.delete("/api/v1/repos/journeys/repositories-2").raise_for_status()
    others = {name: plant(api, name, stamp) for name in ("repositories-2", "repositories-3")}

    code, output = here.clean()

    assert code == 0, output
    assert left_on(api) == others
    assert here.clean() == (0, "Nothing to clean.\n")


def test_the_plumbing_is_under_thirty_lines():
    files = [EXAMPLE / "plumbing.py", EXAMPLE / "journeys" / "conftest.py"]
    code = [line for file in files for line in file.read_text().splitlines() if line.strip()]
    settings = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())
    keys = settings["tool"]["trivet"]["suites"]["gitea"].keys() - {"start", "ready"}
    assert len(code) + len(keys) + 1 < 30  # the one is the table's heading
