"""The same short journeys on Fleet under Trivet, bare pytest-playwright and @playwright/test."""

import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.docs import PLAYWRIGHT_TEST, node_modules
from benchmarks.guard import confirm_only_one_is_guarded
from benchmarks.machine import LANES, PLAYWRIGHT_PLUGINS, pytest_with
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

_JOURNEYS = 100
_TRIVET = "Trivet, with the guard on"
_SETTINGS = '[tool.trivet.suites.fleet]\nkind = "fixed"\ntests = "journeys"\nurl = "{origin}"\n'


def run(options: Options) -> str:
    count, rounds = options.size or _JOURNEYS, options.rounds or 1
    here, site = Path(__file__).parent, options.scratch / "site"
    folder = shutil.copytree(here / "fleet", options.scratch / "project")
    shutil.copy(here / "peers/playwright.config.js", folder)
    shutil.copy(here / "guarded/conftest.py", folder)
    shutil.copy(here / "guarded/journeys/test_control.py", folder / "journeys")
    (folder / "node_modules").symlink_to(node_modules())
    timed([sys.executable, "-m", "scenario", "export", site / "fleet"], folder)
    (site / "index.html").write_text("<!doctype html><title>The control test's page</title>")
    with serve(StaticSite(root=site)) as origin, serve(StaticSite(root=site)) as other:
        (folder / "pyproject.toml").write_text(_SETTINGS.format(origin=origin))
        bare = [*pytest_with(*PLAYWRIGHT_PLUGINS), f"--base-url={origin}"]
        guarded = pytest_with(*PLAYWRIGHT_PLUGINS, "trivet")
        confirm_only_one_is_guarded(bare, guarded, folder, other)
        tests = ["journeys/test_fleet.py", f"-n{LANES}"]
        playwright_test = ["node", "node_modules/@playwright/test/cli.js", "test"]
        commands: dict[str, Command] = {
            _TRIVET: [*guarded, *tests],
            "Bare pytest-playwright": [*bare, *tests],
            f"@playwright/test {PLAYWRIGHT_TEST}": [*playwright_test, f"--workers={LANES}"],
        }
        sample = partial(_sample, folder=folder, origin=origin, count=count)
        seconds = in_rounds({name: partial(sample, one) for name, one in commands.items()}, rounds)
    rows = (
        [name, spread(times, "s", 1), spread(ratios(seconds[_TRIVET], times)) * (name != _TRIVET)]
        for name, times in seconds.items()
    )
    header = ["Contender", "Whole process", "Trivet ÷ its time"]
    return f"{count} journeys, {LANES} workers. Rounds: {rounds}.\n\n{table(header, *rows)}"


def _sample(command: Command, folder: Path, origin: str, count: int) -> float:
    record = folder / "finished.txt"
    record.write_text("")
    seconds = timed(command, folder, SITE_ORIGIN=origin, JOURNEYS=str(count))
    if sorted(map(int, record.read_text().split())) != list(range(count)):
        raise Invalid(f"{command} did not finish each of the {count} journeys once.")
    return seconds
