"""A test in a Trivet suite against the same test under bare pytest-playwright."""

import json
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.machine import PLAYWRIGHT_PLUGINS, pytest_with
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

_PAIRS = 9
_TESTS = 30
_TABLE = '[tool.trivet.suites.shop]\nkind = "fixed"\ntests = "journeys"\nurl = "{origin}"\n'


class Sample(NamedTuple):
    milliseconds_a_test: float
    whole_seconds: float


def run(options: Options) -> str:
    tests, pairs = options.size or _TESTS, options.rounds or _PAIRS
    if tests < 3:
        raise Invalid("--size must be at least 3, since the first and last test are left out.")
    folder = shutil.copytree(Path(__file__).with_name("guarded"), options.scratch / "project")
    site = StaticSite(root=folder / "site")
    with serve(site) as origin, serve(site) as other:
        (folder / "pyproject.toml").write_text(_TABLE.format(origin=origin))
        bare = [*pytest_with(*PLAYWRIGHT_PLUGINS), f"--base-url={origin}"]
        guarded = pytest_with(*PLAYWRIGHT_PLUGINS, "trivet")
        confirm_only_one_is_guarded(bare, guarded, folder, other)
        commands = {"bare": bare, "guarded": guarded}
        samples = in_rounds(
            {name: partial(_sample, command, folder, tests) for name, command in commands.items()},
            pairs,
        )
    bare_test, bare_whole = zip(*samples["bare"], strict=True)
    guarded_test, guarded_whole = zip(*samples["guarded"], strict=True)
    return f"{tests} tests a run. Pairs: {pairs}.\n\n" + table(
        ["Measure", "Bare", "Guarded", "Guarded ÷ bare"],
        [
            "One test, start-up left out",
            spread(bare_test, "ms", 0),
            spread(guarded_test, "ms", 0),
            spread(ratios(guarded_test, bare_test)),
        ],
        [
            "Whole process, start-up included",
            spread(bare_whole, "s", 1),
            spread(guarded_whole, "s", 1),
            spread(ratios(guarded_whole, bare_whole)),
        ],
    )


def confirm_only_one_is_guarded(bare: Command, guarded: Command, folder: Path, other: str) -> None:
    control = "journeys/test_control.py"
    timed([*bare, control], folder, OTHER=other)
    try:
        timed([*guarded, control], folder, OTHER=other)
    except Invalid as failure:
        if "external-request" in str(failure):
            return
        raise
    raise Invalid("The guarded run let a page reach another origin.")


def _sample(command: Command, folder: Path, tests: int) -> Sample:
    seconds = timed([*command, "journeys/test_shop.py"], folder, TESTS=str(tests))
    finished = json.loads((folder / "finished.json").read_bytes())
    if len(finished) != tests:
        raise Invalid(f"{command} ran {len(finished)} tests of {tests}.")
    # The first test starts the browser, and the last closes it.
    return Sample(1000 * (finished[-2] - finished[0]) / (tests - 2), seconds)
