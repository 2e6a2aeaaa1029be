"""python -m defects: plant each fault in a scratch copy, and see its suite fail for that reason."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from defects import fixed, live, manual
from defects.defect import CannotRun
from defects.runner import run
from defects.scratch import Scratch

# The live defects come first: some wait out the gate, which the others can use.
DEFECTS = (*live.DEFECTS, *manual.DEFECTS, *fixed.DEFECTS)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("python -m defects", description=__doc__)
    parser.add_argument("names", nargs="*", help="defects, or suites' folders (default: all)")
    parser.add_argument("--list", action="store_true", help="name the defects, and run nothing")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 4), metavar="N")
    options = parser.parse_args(arguments)
    names = set(options.names)
    if unknown := names - {name for each in DEFECTS for name in (each.name, each.suite)}:
        parser.error(f"no defect or suite is named {', '.join(sorted(unknown))}; see --list")
    if options.jobs < 1:
        parser.error("--jobs needs 1 or more")
    chosen = [each for each in DEFECTS if not names or names & {each.name, each.suite}]

    if options.list:
        for defect in chosen:
            print(f"{defect.suite:14}{defect.name:32}{defect.file}")
        return 0
    with TemporaryDirectory(prefix="defects-") as name:
        folder = Path(name)
        try:
            return 0 if run(chosen, Scratch(folder / "unbroken"), folder, options.jobs) else 1
        except CannotRun as error:
            print(error, file=sys.stderr)
            return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
