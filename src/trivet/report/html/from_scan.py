"""Converts a docs scan into the parts of the HTML report."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from PIL import Image, ImageChops, ImageOps

from trivet.docs.result import DocsFinding, ScanResult
from trivet.files import write_file
from trivet.findings import Finding
from trivet.report.html.model import Excerpt, Problem, Report, Screenshot
from trivet.report.html.render import render

_MARGIN = 10


def write_scan(result: ScanResult, file: Path) -> None:
    counts = {
        "Pages": f"{result.pages:,}",
        "Diagrams drawn": f"{result.diagrams.rendered:,} of {result.diagrams.found:,}",
        "Errors": str(len(result.errors)),
        "Warnings": str(len(result.warnings)),
        **({"Known findings": str(len(result.known))} if result.known else {}),
    }
    report = Report(
        subject="trivet docs",
        passed=not result.errors,
        counts=counts,
        problems=[problem_of(finding, result) for finding in (*result.errors, *result.warnings)],
        notices=_notices(result),
        gallery=gallery_of(result),
    )
    write_file(file, render(report))


def identity(finding: Finding) -> tuple[object, ...]:
    """Return a key that matches a scan's finding to a test's copy, which may list fewer pages."""
    return finding.code, finding.source, finding.message


def problems_for_tests(result: ScanResult, commands: Mapping[object, str]) -> list[Problem]:
    """Return the warnings, and each error that failed a test, with that test's command."""
    return [
        problem_of(finding, result, commands.get(identity(finding)))
        for finding in result.findings
        if finding.severity == "warning" or identity(finding) in commands
    ]


def problem_of(finding: DocsFinding, result: ScanResult, command: str | None = None) -> Problem:
    title, _, rest = finding.message.partition("\n")
    blocked = (url for page in finding.pages for url in result.blocked.get(page, ()))
    problem = Problem(
        severity="error" if finding.severity == "error" else "warning",
        label=finding.code,
        title=title,
        message=rest,
        hint=finding.hint,
        pages=list(finding.pages),
        blocked=list(dict.fromkeys(blocked)),
        command=command or finding.repeat,
    )
    if source := finding.source:
        lines = {source.line: finding.excerpt} if finding.excerpt else {}
        problem.excerpt = Excerpt(file=source.file, line=source.line, lines=lines)
    if finding.picture:
        problem.pictures = [Screenshot(caption="".join(finding.pages[:1]), png=finding.picture)]
    return problem


def gallery_of(result: ScanResult) -> list[Screenshot]:
    gallery = []
    for diagram in result.gallery:
        caption, labels = f"Diagram {diagram.position} on {diagram.page}", "\n".join(diagram.labels)
        gallery.append(Screenshot(caption=caption, png=_trimmed(diagram.png), shows=labels))
    return gallery


def _trimmed(png: bytes) -> bytes:
    """Crop the blank margins, since even a small diagram's container is as wide as the column."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    background = cast("tuple[int, ...]", image.getpixel((0, 0)))
    content_box = ImageChops.difference(image, Image.new("RGB", image.size, background)).getbbox()
    trimmed = io.BytesIO()
    ImageOps.expand(image.crop(content_box), _MARGIN, background).save(trimmed, "PNG")
    return trimmed.getvalue()


def _notices(result: ScanResult) -> list[str]:
    notices = [f"Mermaid {copy.version} stood in for {copy.requested}" for copy in result.mermaid]
    if shard := result.shard:
        notices.append(f"This is shard {shard.index} of {shard.count}, not the whole site.")
    return notices
