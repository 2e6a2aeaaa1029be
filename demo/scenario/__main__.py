"""python -m scenario: run Fleet over the scenario, export its demo build or render a deployment."""

import argparse
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import trivet


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")  # one line, without the usage


parser = Parser("python -m scenario", description=__doc__)
commands = parser.add_subparsers(dest="command", required=True)
exporting = commands.add_parser("export", help="write the demo build, a static site")
exporting.add_argument("folder", type=Path)
running = commands.add_parser("up", help="run Fleet until interrupted")
running.add_argument("--port", type=int, default=8000)
running.add_argument("--surface", choices=["full", "lite"], default="full")
running.add_argument("--workdir", type=Path, help="where to make the temporary data folder")
running.add_argument("--domain", help="a part of every key; by default, a new one at each start")
rendering = commands.add_parser("render", help="build the image, and write a file that deploys it")
rendering.add_argument("surface", choices=["compose", "kind"])
rendering.add_argument("file", type=Path)
rendering.add_argument(
    "--image", default=os.environ.get("FLEET_IMAGE"), help="an image to use instead (FLEET_IMAGE)"
)
options = parser.parse_args()

if options.command == "up":
    if not 1 <= options.port <= 65535:
        running.error("--port must be from 1 to 65535")
    if options.workdir and not options.workdir.is_dir():
        running.error(f"--workdir {options.workdir} is not a folder")
    try:
        socket.create_server(("127.0.0.1", options.port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        running.error(f"port {options.port} cannot be used: {reason}. Choose another with --port.")

# Imported late: `up` leaves loading FastAPI to the process that it starts.
try:
    mermaid = trivet.pinned_mermaid()
    if options.command == "export":
        from scenario.export import export

        export(options.folder, mermaid)
    elif options.command == "render":
        from scenario.render import render

        render(options.surface, options.file, options.image, mermaid)
    else:
        from scenario.up import up

        with suppress(KeyboardInterrupt):
            up(options.port, options.surface, mermaid, options.workdir, options.domain)
except (OSError, trivet.TrivetError) as error:
    parser.error(str(error))
