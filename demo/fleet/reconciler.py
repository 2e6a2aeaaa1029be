"""python -m fleet.reconciler: a process of its own that tells Fleet what a cluster runs."""

import argparse
import sys
import time
from pathlib import Path

import httpx


def report(fleet: httpx.Client, cluster: Path) -> None:
    headers = {"Content-Type": "application/json"}
    fleet.put("/api/report", content=cluster.read_bytes(), headers=headers).raise_for_status()


def main() -> None:
    parser = argparse.ArgumentParser("python -m fleet.reconciler", description=__doc__)
    parser.add_argument("--url", required=True, help="Fleet's address")
    parser.add_argument("--cluster", type=Path, required=True, help="a JSON file of workloads")
    options = parser.parse_args()
    with httpx.Client(base_url=options.url, trust_env=False) as fleet:
        while True:
            try:
                report(fleet, options.cluster)
            except httpx.HTTPError as error:
                print(f"reconciler: {error}", file=sys.stderr)
            time.sleep(2)


if __name__ == "__main__":
    main()
