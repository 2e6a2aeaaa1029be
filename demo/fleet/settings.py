"""What an operator chooses when Fleet starts."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    data: Path  # holds contracts/*.yaml, traces.json and the database
    domain: str  # part of every key
    signing_key: str  # shared with whoever signs attestations
    mermaid: Path  # the runtime that draws the diagrams in a service's documentation
    interval: float = 1.0  # seconds between snapshots
    read_only: bool = False  # tells the front end to send no form, as the demo build has no server
