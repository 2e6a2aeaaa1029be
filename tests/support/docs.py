"""Small documentation sites, and the report of one `trivet docs` over them."""

import json
from dataclasses import dataclass

from trivet.renderers.mermaid.library import PINNED_VERSION

CDN = f"https://cdn.jsdelivr.net/npm/mermaid@{PINNED_VERSION}"
BROKEN = "flowchart LR\n  A[Charge (card)] --> B[Receipt]"


def chart(first, second="End"):
    return f"flowchart LR\n  A[{first}] --> B[{second}]"


def fence(source, indent=""):
    return "".join(f"{indent}{line}\n" for line in f"```mermaid\n{source}\n```\n".split("\n"))


def config(*lines, theme="{name: material, font: false}", extensions=(), form="code"):
    custom = (
        "pymdownx.superfences: {custom_fences: [{name: mermaid, class: mermaid, "
        f"format: !!python/name:pymdownx.superfences.fence_{form}_format ''}}]}}"
    )
    listed = "".join(f"\n  - {name}" for name in (*extensions, *([custom] if form else [])))
    return "\n".join(
        ["site_name: Shop", f"theme: {theme}", *lines, f"markdown_extensions:{listed}"]
    )


def document(body):
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Shop</title><body>{body}'


@dataclass
class Scan:
    status: int
    output: str
    report: dict

    def errors(self):
        return {
            (finding["code"], page)
            for finding in self.report["findings"]
            if finding["severity"] == "error"
            for page in finding["pages"] or [None]
        }

    def on(self, page):
        """The codes of its errors."""
        return sorted(code for code, where in self.errors() if where == page)

    def finding(self, code, page=None):
        [found] = [
            finding
            for finding in self.report["findings"]
            if finding["code"] == code and (page is None or page in finding["pages"])
        ]
        return found

    def place(self, code, page=None):
        return "{file}:{line}".format(**self.finding(code, page)["source"])


def scan(project, *args, cwd="."):
    file = project.root.parent / "report.json"
    file.unlink(missing_ok=True)
    done = project.trivet("docs", *args, "--json", str(file), cwd=cwd)
    assert file.exists(), done.stdout + done.stderr
    return Scan(done.returncode, done.stdout, json.loads(file.read_text()))
