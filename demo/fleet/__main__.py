"""python -m fleet: serve Fleet, by default on the loopback interface."""

import argparse
import os
from pathlib import Path

import uvicorn

from fleet.app import create_app
from fleet.settings import Settings

parser = argparse.ArgumentParser("python -m fleet", description=__doc__)
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=8000)
parser.add_argument("--data", type=Path, required=True, help="the inputs' and database's folder")
parser.add_argument("--domain", required=True, help="the name of this deployment")
parser.add_argument("--mermaid", type=Path, required=True, help="a copy of mermaid.min.js")
options = parser.parse_args()
if not (signing_key := os.environ.get("FLEET_SIGNING_KEY")):
    parser.error("set FLEET_SIGNING_KEY to the key that attestations are signed with")

app = create_app(Settings(options.data, options.domain, signing_key, options.mermaid))
uvicorn.run(app, host=options.host, port=options.port, log_level="warning")
