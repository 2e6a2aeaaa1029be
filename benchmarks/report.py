"""How the time and memory of sharding a run, and of joining its report, grow with its tests."""

import json
from functools import partial
from pathlib import Path

from benchmarks.machine import PLAYWRIGHT_PLUGINS, TRIVET, pytest_with
from benchmarks.memory import Sample, with_peak_memory
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed

_TESTS = 3000
_SECONDS_BETWEEN_READINGS = 0.05
_STEPS = ("The first of two shards", "`trivet report`")
_SETTINGS = '[tool.trivet.suites.shop]\nkind = "fixed"\ntests = "journeys"\nserve = "journeys"\n'
# No browser runs, since it would hide the cost of the report. Each failure has its own cause.
_TEST_FILE = """
import pytest

@pytest.mark.parametrize("number", range({count}))
def test_price(number):
    assert number % 10, f"Product {{number}} has no price."
"""


def run(options: Options) -> str:
    largest, rounds = options.size or _TESTS, options.rounds or 1
    if largest < 10:
        raise Invalid("--size must be at least 10, since the smaller run has a tenth of the tests.")
    counts = {f"{count:,}": count for count in (largest // 10, largest)}
    runs = {name: partial(_samples, options.scratch / name, n) for name, n in counts.items()}
    results = in_rounds(runs, rounds)
    rows = []
    for number, step in enumerate(_STEPS):
        first = [samples[number].seconds for samples in next(iter(results.values()))]
        for name, each_round in results.items():
            seconds, peaks = zip(*(samples[number] for samples in each_round), strict=True)
            growth = spread(ratios(seconds, first))
            rows.append([step, name, spread(seconds, "s", 1), growth, f"{max(peaks) / 1e6:.0f} MB"])
    header = ["Step", "Tests", "Whole process", "Time ÷ the smaller run's", "Peak memory (PSS)"]
    return f"One test in ten fails. Rounds: {rounds}.\n\n{table(header, *rows)}"


def _samples(folder: Path, count: int) -> tuple[Sample, Sample]:
    (folder / "journeys").mkdir(parents=True, exist_ok=True)
    (folder / "pyproject.toml").write_text(_SETTINGS)
    (folder / "journeys/test_shop.py").write_text(_TEST_FILE.format(count=count))
    (folder / "all.json").unlink(missing_ok=True)

    def sample(command: Command) -> Sample:
        failing = partial(timed, command, folder, statuses=(0, 1))
        return with_peak_memory(failing, _SECONDS_BETWEEN_READINGS)

    pytest = pytest_with(*PLAYWRIGHT_PLUGINS, "trivet")
    first, _ = (sample([*pytest, f"--trivet-shard={index}/2"]) for index in (1, 2))
    outputs = ["--json=all.json", "--junit=all.xml", "--html=all.html"]
    joining = sample([TRIVET, "report", "reports/shards", *outputs])
    report, failed = json.loads((folder / "all.json").read_bytes()), len(range(0, count, 10))
    if (
        report["problems"]
        or report["counts"].get("failed") != failed
        or len(report["tests"]) != count
    ):
        raise Invalid(f"The report of {count} tests has {report['counts']}: {report['problems']}")
    return first, joining
