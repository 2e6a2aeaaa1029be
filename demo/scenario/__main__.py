"""python -m scenario: run Fleet over the scenario, or export its demo build."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

import trivet
from scenario.surfaces import SURFACES

parser = argparse.ArgumentParser("python -m scenario", description=__doc__)
commands = parser.add_subparsers(dest="command", required=True)
exporting = commands.add_parser("export", help="write the demo build, a static site")
exporting.add_argument("folder", type=Path)
running = commands.add_parser("up", help="run Fleet until interrupted")
running.add_argument("--port", type=int, default=8000)
running.add_argument("--surface", choices=SURFACES, default="full")
running.add_argument("--workdir", type=Path, help="where to make the temporary data folder")
options = parser.parse_args()

try:
    mermaid = trivet.pinned_mermaid()
except trivet.TrivetError as error:
    sys.exit(str(error))

# Imported late: `up` leaves loading FastAPI to the process that it starts.
if options.command == "export":
    from scenario.export import export

    export(options.folder, mermaid)
else:
    from scenario.up import up

    with suppress(KeyboardInterrupt):
        up(options.port, options.surface, mermaid, options.workdir)
