"""The memory of one worker over many of Fleet's journeys."""

from concurrent.futures import ThreadPoolExecutor, wait

from benchmarks import journeys
from benchmarks.machine import PLAYWRIGHT_PLUGINS, pytest_with
from benchmarks.memory import memory_of_descendants
from benchmarks.timing import Options, table

_JOURNEYS = 1000
_PARTS = 5


def run(options: Options) -> str:
    count, folder = options.size or _JOURNEYS, journeys.fleet(options.scratch)
    journeys.configure(folder, journeys.SERVED)
    command = [*pytest_with(*PLAYWRIGHT_PLUGINS, "trivet"), journeys.TESTS]
    peaks = [0] * _PARTS
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(journeys.sample, command, folder, count)
        while wait([running], 0.5).not_done:
            finished = len((folder / "finished.txt").read_text().split())
            part = min(finished * _PARTS // count, _PARTS - 1)
            peaks[part] = max(peaks[part], memory_of_descendants())
    seconds = running.result()
    header = [f"Up to test {count * (part + 1) // _PARTS:,}" for part in range(_PARTS)]
    row = [f"{peak / 1e6:,.0f} MB" for peak in peaks]
    return f"{count:,} journeys in one process, in {seconds:.0f} s.\n\n{table(header, row)}"
