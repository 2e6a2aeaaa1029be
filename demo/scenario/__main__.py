"""python -m scenario: run Fleet over the scenario, export its demo build or render a deployment."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path

import trivet

parser = argparse.ArgumentParser("python -m scenario", description=__doc__)
commands = parser.add_subparsers(dest="command", required=True)
exporting = commands.add_parser("export", help="write the demo build, a static site")
exporting.add_argument("folder", type=Path)
running = commands.add_parser("up", help="run Fleet until interrupted")
running.add_argument("--port", type=int, default=8000)
running.add_argument("--surface", choices=["full", "lite"], default="full")
running.add_argument("--workdir", type=Path, help="where to make the temporary data folder")
rendering = commands.add_parser("render", help="build the image, and write a file that deploys it")
rendering.add_argument("surface", choices=["compose", "kind"])
rendering.add_argument("file", type=Path)
rendering.add_argument(
    "--image", default=os.environ.get("FLEET_IMAGE"), help="an image to use instead (FLEET_IMAGE)"
)
options = parser.parse_args()

try:
    mermaid = trivet.pinned_mermaid()
except trivet.TrivetError as error:
    sys.exit(str(error))

# Imported late: `up` leaves loading FastAPI to the process that it starts.
if options.command == "export":
    from scenario.export import export

    export(options.folder, mermaid)
elif options.command == "render":
    from scenario.render import render

    render(options.surface, options.file, options.image, mermaid)
else:
    from scenario.up import up

    with suppress(KeyboardInterrupt):
        up(options.port, options.surface, mermaid, options.workdir)
