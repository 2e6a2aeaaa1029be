"""Run benchmarks, and print each one's result as a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    cache,
    docs,
    features,
    guard,
    journeys,
    long_run,
    replay,
    report,
    reuse,
    scale,
    startup,
)
from benchmarks.machine import describe_machine
from benchmarks.timing import Invalid, Options

BENCHMARKS = {
    "docs": docs.run,
    "guard": guard.run,
    "startup": startup.run,
    "scale": scale.run,
    "cache": cache.run,
    "journeys": journeys.run,
    "long-run": long_run.run,
    "replay": replay.run,
    "reuse": reuse.run,
    "report": report.run,
    "features": features.run,
}
DEFAULT = ["docs", "guard", "startup"]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="Example: python -m benchmarks docs --rounds 1 --size 4",
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"any of {', '.join(BENCHMARKS)} (default: {' '.join(DEFAULT)})",
    )
    parser.add_argument("--rounds", type=_positive, help="timed runs of each contender")
    parser.add_argument(
        "--size",
        type=_positive,
        help="pages (docs, scale, cache) or tests (guard, journeys, long-run, replay, report)",
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        choices=features.FEATURES,
        help="time only this feature (features); may be repeated",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark '{unknown[0]}'. Choose from: {', '.join(BENCHMARKS)}.")

    print(describe_machine(), flush=True)
    for name in arguments.names or DEFAULT:
        with tempfile.TemporaryDirectory(prefix="trivet-bench-") as scratch:
            try:
                options = Options(Path(scratch), arguments.rounds, arguments.size, arguments.only)
                result = BENCHMARKS[name](options)
            except Invalid as reason:
                sys.exit(f"{name}: {reason}")
        print(f"\n## {name}\n\n{result}", flush=True)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


main()
