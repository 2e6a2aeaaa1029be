"""A MkDocs hook that generates the reference of finding codes from the code."""

from itertools import pairwise

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from trivet.findings.codes import CODES


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.append(File.generated(config, "finding-codes.md", content=_page()))


def _page() -> str:
    stages = list(dict.fromkeys(code.stage for code in CODES.values()))
    lines = [
        "# Finding codes",
        "",
        "`trivet docs` and a [docs suite](docs-suite.md) report these. "
        "Each belongs to one stage of a scan.",
        "",
        "```mermaid",
        "flowchart LR",
        *(f"  s{a}[{stages[a]}] --> s{b}[{stages[b]}]" for a, b in pairwise(range(len(stages)))),
        "```",
    ]
    for stage in stages:
        lines += ["", f"## {stage}", "", "| Code | Severity | Meaning |", "| --- | --- | --- |"]
        for name, code in CODES.items():
            severity = "warning; error if self-contained" if code.is_warning else "error"
            lines += [f"| `{name}` | {severity} | {code.meaning} |"] * (code.stage == stage)
    return "\n".join(lines)
