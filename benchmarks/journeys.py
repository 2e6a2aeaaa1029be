"""The same short journeys under Trivet and @playwright/test, on two applications."""

import json
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.docs import PLAYWRIGHT_TEST, node_modules
from benchmarks.guard import confirm_only_one_is_guarded
from benchmarks.machine import LANES, PLAYWRIGHT_PLUGINS, pytest_with
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet.dependencies.cdn_urls import PackageFile
from trivet.dependencies.npm_cache import PackageCache
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

TESTS = "journeys/test_journeys.py"
SERVED = 'serve = "site"'
_JOURNEYS = 100
_PEER = f"@playwright/test {PLAYWRIGHT_TEST}"
_VUE = PackageFile("vue", "3.5.13", "dist/vue.global.prod.js", url="")
_HERE = Path(__file__).parent


def run(options: Options) -> str:
    count, rounds = options.size or _JOURNEYS, options.rounds or 1
    columns = [_contest(make(options.scratch), count, rounds) for make in (fleet, _library)]
    rows = []
    for name in columns[0]:
        row = [name]
        for seconds in columns:
            speed = spread(ratios(seconds[_PEER], seconds[name]))
            row += [spread(seconds[name], "s", 1), "1" if name == _PEER else speed]
        rows.append(row)
    header = ["Contender", "Fleet", "Speed", "The Vue application", "Speed"]
    return f"{count} journeys, {LANES} workers. Rounds: {rounds}.\n\n{table(header, *rows)}"


def fleet(scratch: Path) -> Path:
    folder = _project(scratch, "fleet")
    timed([sys.executable, "-m", "scenario", "export", folder / "site/fleet"], folder)
    (folder / "site/index.html").write_text("<!doctype html><title>The control test's page</title>")
    return folder


def _library(scratch: Path) -> Path:
    folder = _project(scratch, "library")
    shutil.copy(PackageCache().get(_VUE).file, folder / "site/vue.js")
    books = [{"title": f"Book {n}", "shelf": "ABCDE"[n % 5], "pages": 90 + n} for n in range(100)]
    (folder / "site/books.json").write_text(json.dumps(books))
    return folder


def _project(scratch: Path, name: str) -> Path:
    folder = shutil.copytree(_HERE / name, scratch / name)
    shutil.copy(_HERE / "peers/playwright.config.js", folder)
    shutil.copy(_HERE / "guarded/conftest.py", folder)
    shutil.copy(_HERE / "guarded/journeys/test_control.py", folder / "journeys")
    return folder


def configure(folder: Path, settings: str) -> None:
    heading = '[tool.trivet.suites.app]\nkind = "fixed"\ntests = "journeys"\n'
    (folder / "pyproject.toml").write_text(f"{heading}{settings}\n")


def _contest(folder: Path, count: int, rounds: int) -> dict[str, list[float]]:
    (folder / "node_modules").symlink_to(node_modules())
    site = StaticSite(root=folder / "site")
    with serve(site) as origin, serve(site) as other:
        guarded = pytest_with(*PLAYWRIGHT_PLUGINS, "trivet")
        configure(folder, SERVED)
        bare = [*pytest_with(*PLAYWRIGHT_PLUGINS), f"--base-url={origin}"]
        confirm_only_one_is_guarded(bare, guarded, folder, other)

        def trivet(settings: str) -> float:
            configure(folder, settings)
            return sample([*guarded, TESTS, f"-n{LANES}"], folder, count)

        command = ["node", "node_modules/@playwright/test/cli.js", "test", f"--workers={LANES}"]
        peer = partial(sample, command, folder, count, SITE_ORIGIN=origin)
        contenders: dict[str, Callable[[], float]] = {
            "Trivet": partial(trivet, SERVED),
            _PEER: peer,
            "The same with `reuseContext`": partial(peer, REUSE_CONTEXT="1"),
            "Trivet with `url` in place of `serve`": partial(trivet, f'url = "{origin}"'),
            "Trivet with `reuse_tabs = false`": partial(trivet, f"{SERVED}\nreuse_tabs = false"),
        }
        return in_rounds(contenders, rounds)


def sample(command: Command, folder: Path, count: int, **variables: str) -> float:
    record = folder / "finished.txt"
    record.write_text("")
    seconds = timed(command, folder, (0,), JOURNEYS=str(count), **variables)
    if sorted(map(int, record.read_text().split())) != list(range(count)):
        raise Invalid(f"{command} did not finish each of the {count} journeys once.")
    return seconds
