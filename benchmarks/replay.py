"""The same journeys from Trivet's recordings and from `route_from_har`, at two sizes."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.machine import PLAYWRIGHT_PLUGINS, pytest_with
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

_ROUNDS = 5
_TESTS = {10: 30, 500: 6}
"""How many tests run, for each number of requests in a test."""
_SUITE = '[tool.trivet.suites.shop]\nkind = "fixed"\ntests = "journeys"\nurl = "{origin}"\n'
_REPLAY = 'replay.paths = ["/api/*"]\nreplay.url = "{origin}"\n'
_OURS, _IN_A_SUITE, _BARE = "Replay", "`route_from_har` in a suite", "`route_from_har` alone"


def run(options: Options) -> str:
    if options.size and options.size < 3:
        raise Invalid("--size must be at least 3, since the first and last test are left out.")
    rounds, rows = options.rounds or _ROUNDS, []
    for requests, tests in _TESTS.items():
        times = _measure(options.scratch / str(requests), requests, options.size or tests, rounds)
        for name, own in times.items():
            ratio = "" if name == _OURS else spread(ratios(times[_OURS], own))
            rows.append([str(requests), name, spread(own, "ms", 0), ratio])
    header = ["Requests a test", "Contender", "One test, start-up left out", "Replay ÷ its time"]
    return f"Rounds: {rounds}.\n\n{table(header, *rows)}"


def _measure(scratch: Path, requests: int, tests: int, rounds: int) -> dict[str, list[float]]:
    here, site = Path(__file__).parent, scratch / "site"
    shutil.copytree(here / "replayed/site", site)
    (site / "api").mkdir()
    for number in range(requests):
        tea = {"name": f"Tea {number}", "notes": "Malty and bright. " * 30}
        (site / f"api/{number}.json").write_text(json.dumps(tea))
    bare, in_a_suite = pytest_with(*PLAYWRIGHT_PLUGINS), pytest_with(*PLAYWRIGHT_PLUGINS, "trivet")
    contenders: dict[str, Callable[[], float]] = {}
    with serve(StaticSite(root=site)) as origin:
        for name, settings, command, har in (
            (_OURS, _SUITE + _REPLAY, in_a_suite, ""),
            (_IN_A_SUITE, _SUITE, in_a_suite, "teas.har"),
            (_BARE, "", [*bare, f"--base-url={origin}"], "teas.har"),
        ):
            folder = shutil.copytree(here / "replayed", scratch / str(len(contenders)))
            shutil.copy(here / "guarded/conftest.py", folder)
            (folder / "pyproject.toml").write_text(settings.format(origin=origin))
            variables = {"REQUESTS": str(requests), "HAR": har}
            if har:
                timed(command, folder, (0,), TESTS="1", UPDATE="1", **variables)
            else:
                timed([*command, "--trivet-record"], folder, (0,), TESTS=str(tests), **variables)
            contenders[name] = partial(_sample, command, folder, tests, variables)
        shutil.rmtree(site / "api")  # so that a contender which asks the server fails
        return in_rounds(contenders, rounds)


def _sample(command: Command, folder: Path, tests: int, variables: dict[str, str]) -> float:
    timed(command, folder, (0,), TESTS=str(tests), **variables)
    finished = json.loads((folder / "finished.json").read_bytes())
    if len(finished) != tests:
        raise Invalid(f"{command} ran {len(finished)} tests of {tests}.")
    # The first test starts the browser, and the last closes it.
    return float(1000 * (finished[-2] - finished[0]) / (tests - 2))
