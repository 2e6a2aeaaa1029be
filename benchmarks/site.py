"""Generate and build the Material site that the benchmarks check: two diagrams on each page."""

import argparse
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.machine import LANES, TRIVET
from benchmarks.timing import Command, Invalid, timed
from trivet import pinned_mermaid

PAGES = 40
_PAGES_A_SECTION = 40
# Without `navigation.prune` each page links to every other, and the site's size is quadratic.
_CONFIG = """\
site_name: Services
site_url: https://docs.example.com/
theme:
  name: material
  font: false
  features: [navigation.instant, navigation.prune]
extra_javascript: [mermaid.min.js]
markdown_extensions:
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format
"""
FLOWCHART = """\
flowchart LR
  client[Client] --> gateway[Gateway]
  gateway --> valid{Valid?}
  valid -->|yes| service[LABEL]
  valid -->|no| refusal[Refusal]
  service --> store[(Store)]"""
OTHER_KINDS = (
    """\
sequenceDiagram
  Client->>LABEL: Place an order
  LABEL->>Store: Save it
  Store-->>LABEL: Saved
  LABEL-->>Client: Accepted""",
    """\
stateDiagram-v2
  [*] --> Queued
  Queued --> LABEL: start
  LABEL --> Done: finish
  Done --> [*]""",
    """\
classDiagram
  LABEL --> Order
  LABEL : +place()
  Order : +total""",
)
_PROSE = "It takes requests from the gateway, checks them, and keeps what it accepts in its store."


@dataclass(frozen=True)
class Diagram:
    source: str
    label: str
    """Painted by this diagram and no other."""


@dataclass(frozen=True)
class Site:
    folder: Path
    pages: dict[str, list[Diagram]]

    @property
    def built(self) -> Path:
        return self.folder / "site"

    @property
    def diagrams(self) -> list[Diagram]:
        return [diagram for on_page in self.pages.values() for diagram in on_page]

    def write_declarations(self) -> None:
        declared = {path: [[one.label] for one in drawn] for path, drawn in self.pages.items()}
        # JSON is YAML too, so Trivet and its peers read the one file.
        (self.folder / "diagrams.yml").write_text(json.dumps(declared, indent=1), encoding="utf-8")

    def trivet_command(self) -> Command:
        options = ["--declarations", "diagrams.yml", "--json", "trivet.json"]
        return [TRIVET, "docs", self.built, "--jobs", str(LANES), *options]

    def confirm_trivet_report(self) -> None:
        file = self.folder / "trivet.json"
        report = json.loads(file.read_bytes())
        file.unlink()
        whole = {"found": len(self.diagrams), "rendered": len(self.diagrams)}
        if report["diagrams"] != whole or report["findings"]:
            raise Invalid(f"trivet docs did not find {whole} and nothing else: {report}")


def build_site(folder: Path, count: int) -> Site:
    docs = folder / "docs"
    pages = {}
    for number in range(count):
        path = f"/area-{number // _PAGES_A_SECTION}/service-{number:04}/" if number else "/"
        kinds = {"Route": FLOWCHART, "Service": OTHER_KINDS[number % len(OTHER_KINDS)]}
        labelled = ((kind, f"{word}{number:04}") for word, kind in kinds.items())
        pages[path] = [Diagram(kind.replace("LABEL", label), label) for kind, label in labelled]
        file = docs / f"{path.strip('/') or 'index'}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_markdown(number, pages[path]), encoding="utf-8")
    shutil.copy(pinned_mermaid(), docs / "mermaid.min.js")
    (folder / "mkdocs.yml").write_text(_CONFIG, encoding="utf-8")
    site = Site(folder, pages)
    site.write_declarations()
    timed([sys.executable, "-m", "mkdocs", "build", "--strict"], folder)
    return site


def _markdown(number: int, diagrams: list[Diagram]) -> str:
    sections = (f"## {d.label}\n\n{_PROSE}\n\n```mermaid\n{d.source}\n```\n" for d in diagrams)
    return "\n".join([f"# Service {number}\n", *sections])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--size", type=int, default=PAGES, help="pages")
    arguments = parser.parse_args()
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} exists.")
    print(build_site(arguments.folder, arguments.size).built)
