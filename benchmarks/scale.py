"""How the time and memory of `trivet docs` grow with the page count."""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import psutil

from benchmarks.machine import LANES
from benchmarks.site import Site, build_site
from benchmarks.timing import Invalid, Options, in_rounds, ratios, spread, table, timed

_PAGES = 1200
_SECONDS_BETWEEN_READINGS = 0.5


class Sample(NamedTuple):
    seconds: float
    peak_bytes: int


def run(options: Options) -> str:
    if sys.platform != "linux":
        raise Invalid("Only Linux reports proportional set size.")
    largest, rounds = options.size or _PAGES, options.rounds or 1
    counts = sorted({max(1, largest // part) for part in (12, 1)})
    sites = {f"{count:,}": build_site(options.scratch / str(count), count) for count in counts}
    samples = in_rounds({name: partial(_sample, site) for name, site in sites.items()}, rounds)
    a_page = {
        name: [1000 * sample.seconds / len(site.pages) for sample in samples[name]]
        for name, site in sites.items()
    }
    rows = (
        [
            name,
            spread([sample.seconds for sample in samples[name]], "s", 1),
            f"{statistics.median(a_page[name]):.0f} ms",
            spread(ratios(a_page[name], next(iter(a_page.values())))),
            f"{max(sample.peak_bytes for sample in samples[name]) / 1e6:,.0f} MB",
        ]
        for name in sites
    )
    header = ["Pages", "Whole process", "A page", "A page ÷ first row", "Peak memory (PSS)"]
    return f"Two diagrams a page, {LANES} lanes. Rounds: {rounds}.\n\n{table(header, *rows)}"


def _sample(site: Site) -> Sample:
    peak = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(timed, site.trivet_command(), site.folder)
        while wait([running], _SECONDS_BETWEEN_READINGS).not_done:
            peak = max(peak, _memory_of_descendants())
    seconds = running.result()
    site.confirm_trivet_report()
    return Sample(seconds, peak)


def _memory_of_descendants() -> int:
    """Proportional set size counts a page that processes share once, as Chromium's do many."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total
