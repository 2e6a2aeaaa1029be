"""`trivet docs` against the usual ways to check the same built site, and against the floor."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks import phases
from benchmarks.machine import LANES, PLAYWRIGHT_PLUGINS, pytest_with
from benchmarks.site import PAGES, Site, build_site
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet.dependencies.npm_cache import cache_folder
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

PLAYWRIGHT_TEST = "1.66.1"
_ROUNDS = 3
_TRIVET = "`trivet docs`"


def run(options: Options) -> str:
    site = build_site(options.scratch, options.size or PAGES)
    folder = shutil.copytree(Path(__file__).with_name("peers"), options.scratch / "peers")
    (folder / "node_modules").symlink_to(node_modules())
    shutil.copy(site.folder / "diagrams.yml", folder / "diagrams.json")
    (folder / "sources.json").write_text(json.dumps([d.source for d in site.diagrams]))
    playwright_test = ["node", "node_modules/@playwright/test/cli.js", "test"]
    peers: dict[str, Command] = {
        f"@playwright/test {PLAYWRIGHT_TEST}": [*playwright_test, f"--workers={LANES}"],
        f"pytest-playwright `-n {LANES}`": [*pytest_with(*PLAYWRIGHT_PLUGINS), f"-n{LANES}"],
        "Floor: the diagrams alone, in warm pages": [sys.executable, "floor.py", str(LANES)],
    }
    with serve(StaticSite(root=site.built, overlay=folder / "floor_site")) as origin:
        contenders = {_TRIVET: partial(_trivet, site)} | {
            name: partial(_peer, command, folder, site, origin) for name, command in peers.items()
        }
        rounds = options.rounds or _ROUNDS
        seconds = in_rounds(contenders, rounds)
    rows = (
        [
            name,
            spread(times, "s", 1),
            spread(ratios(times, seconds[_TRIVET])) if name in peers else "",
        ]
        for name, times in seconds.items()
    )
    return (
        f"{len(site.pages)} pages, {len(site.diagrams)} diagrams, {LANES} lanes. Rounds: {rounds}."
        f"\n\n{table(['Contender', 'Whole process', 'Its time ÷ Trivet'], *rows)}"
        f"\n\n{phases.by_phase(site)}\n\n{phases.within_a_page(site)}"
    )


def _trivet(site: Site) -> float:
    seconds = timed(site.trivet_command(), site.folder)
    site.confirm_trivet_report()
    return seconds


def _peer(command: Command, folder: Path, site: Site, origin: str) -> float:
    """A peer appends the text of each diagram that it saw drawn to `seen.jsonl`."""
    record = folder / "seen.jsonl"
    record.write_text("")
    seconds = timed(command, folder, SITE_ORIGIN=origin)
    seen = [text for line in record.read_bytes().splitlines() for text in json.loads(line)]
    if missed := [d.label for d in site.diagrams if not any(d.label in text for text in seen)]:
        raise Invalid(f"{command} did not see these diagrams drawn: {', '.join(missed)}")
    return seconds


def node_modules() -> Path:
    prefix = cache_folder() / "benchmarks" / f"playwright-test-{PLAYWRIGHT_TEST}"
    if not (npm := shutil.which("npm")):
        raise Invalid("@playwright/test needs Node and npm, and there is no npm on PATH.")
    if not (prefix / "installed").exists():
        prefix.mkdir(parents=True, exist_ok=True)
        flags = ["--no-save", "--no-package-lock", "--no-audit", "--ignore-scripts"]
        package = f"@playwright/test@{PLAYWRIGHT_TEST}"
        timed([npm, "install", "--prefix", prefix, *flags, package], prefix)
        (prefix / "installed").touch()
    return prefix / "node_modules"
