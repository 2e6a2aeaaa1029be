"""How the time and memory of `trivet docs` grow with the page count."""

import statistics
from functools import partial

from benchmarks.machine import LANES
from benchmarks.memory import Sample, with_peak_memory
from benchmarks.site import Site, build_site
from benchmarks.timing import Options, in_rounds, ratios, spread, table, timed

_PAGES = 1200
_SECONDS_BETWEEN_READINGS = 0.5


def run(options: Options) -> str:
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
    command = partial(timed, site.trivet_command(), site.folder)
    sample = with_peak_memory(command, _SECONDS_BETWEEN_READINGS)
    site.confirm_trivet_report()
    return sample
