"""`browser_live/` itself, on a scratch copy of Fleet."""

import shutil
from pathlib import Path

import pytest
import tomlkit

from scenario import facts_on

pytestmark = pytest.mark.slow


REPOSITORY = Path(__file__).parents[3]


@pytest.fixture
def fleet(user_project):
    for folder in ("demo", "browser_live"):
        shutil.copytree(REPOSITORY / folder, user_project.root / folder)
    settings = tomlkit.parse((REPOSITORY / "pyproject.toml").read_text()).unwrap()
    trivet = settings["tool"]["trivet"]
    tool = {"trivet": {**trivet, "suites": {"live": trivet["suites"]["live"]}}}
    user_project.env["PYTHONPATH"] = str(user_project.root / "demo")
    return user_project.write({"pyproject.toml": tomlkit.dumps({"tool": tool})})


def damage(file, sound, broken):
    text = file.read_text()
    assert text.count(sound) == 1, f"{file} no longer has {sound!r}"
    file.write_text(text.replace(sound, broken))


def test_each_fault_in_fleet_fails_the_journey_that_meets_it(fleet):
    package = fleet.root / "demo" / "fleet"
    damage(package / "writes.py", "**dict(form))", '**dict(form) | {"note": "Lost"})')
    refusal = 'raise HTTPException(422, "A critical alert needs a note.")'
    keep = 'StoredAlert(**dict(alert) | {"acknowledgement": form.model_dump()})'
    leak = f"fleet.store.alerts.put(alert.name, {keep}); fleet.rebuild(); "
    damage(package / "writes.py", refusal, leak + refusal)
    target_page = "export async function target(key) {"
    damage(package / "web/pages/revisions.js", target_page, f'{target_page} fetch("/api/lost");')

    outcome = fleet.pytest(
        "browser_live", "-k", "alerts.acknowledge or alerts.critical or targets.there or overview"
    )

    assert outcome.code == 1
    assert "{'note': 'Lost'} != {'note': 'Recounting now.'}" in outcome.output
    outcome.failure("alerts.acknowledge")
    left_behind = outcome.failure("alerts.critical-without-note")
    assert "And Fleet has stored the alert just as it was" in left_behind
    reason = outcome.failure("targets.there-and-back")
    assert "/api/lost" in reason
    assert "404" in reason
    outcome.assert_passed("test_from_the_overview_to_a_revision")
    count = len(facts_on("full"))
    assert f"{count} of {count} facts, on 2 of 2 snapshots" in outcome.output


def test_lite_leaves_out_what_needs_the_reconciler_and_counts_it(fleet):
    outcome = fleet.pytest("browser_live", "--surface=lite", "-k", "targets")

    assert outcome.code == 0, outcome.output
    outcome.assert_passed("test_a_service_is_called_not_deployed_only_where_targets_are_reported")
    lack = "Surface 'lite' does not provide operational-target"
    assert f"{lack}, so tests were skipped: 1\n" in outcome.output
    assert f"{lack}, so facts were skipped: 12\n" in outcome.output
    count = len(facts_on("lite"))
    assert f"{count} of {count} facts" in outcome.output
