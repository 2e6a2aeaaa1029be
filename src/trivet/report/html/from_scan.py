"""Converts a docs scan into a report, or into the parts of a pytest run's report."""

import io
from itertools import islice
from typing import cast

from PIL import Image, ImageChops, ImageOps

from trivet.docs.result import ScanResult
from trivet.findings import Finding
from trivet.report.html.model import Excerpt, Problem, Report, Screenshot

_MARGIN = 10
# Every finding lists its pages' blocked requests, so a full list would grow with their product.
_BLOCKED_SHOWN = 100


def report_of_scan(result: ScanResult, subject: str) -> Report:
    return Report(
        subject=subject,
        verdict="Failed" if result.errors else "Passed",
        figures={
            "Pages": f"{result.pages:,}",
            "Diagrams drawn": f"{result.diagrams.rendered:,} of {result.diagrams.found:,}",
        },
        problems=[problem_of(finding, result) for finding in result.findings],
        notices=_notices(result),
        gallery=gallery_of(result),
    )


def cause_in_scan(finding: Finding) -> str:
    # A whole site's JSON report has no `cause`, and its findings are already grouped.
    return f"{finding.code} {finding.cause or (finding.source, finding.pages[:1], finding.message)}"


def brief_problem_of(finding: Finding) -> Problem:
    """Return what a docs suite's test keeps of a finding. The scan has the rest."""
    title, _, rest = finding.message.partition("\n")
    problem = Problem(
        cause=cause_in_scan(finding),
        severity=finding.severity,
        code=finding.code,
        title=title,
        message=rest,
        count=0,
    )
    if source := finding.source:
        lines = {source.line: finding.excerpt} if finding.excerpt else {}
        problem.excerpt = Excerpt(file=source.file, line=source.line, lines=lines)
    return problem


def problem_of(finding: Finding, result: ScanResult, suite: str = "") -> Problem:
    blocked = (url for page in finding.pages for url in result.blocked.get(page, ()))
    problem = brief_problem_of(finding)
    problem.suite, problem.hint, problem.command = suite, finding.hint, finding.repeat
    problem.count, problem.pages = finding.count, list(finding.pages)
    problem.similar = [message.partition("\n")[0] for message in finding.similar]
    problem.blocked = list(dict.fromkeys(islice(blocked, _BLOCKED_SHOWN)))
    page = "".join(finding.pages[:1])
    if png := finding.picture or result.screenshots.get(page):
        problem.pictures = [Screenshot(caption=page, png=png)]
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
