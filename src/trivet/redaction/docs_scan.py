"""Keeps a suite's secrets out of a docs scan's findings, declarations and screenshots."""

from pathlib import Path
from typing import TYPE_CHECKING

from trivet.redaction.masking import Secrets

if TYPE_CHECKING:
    from trivet.docs.crawl.observation import Observation
    from trivet.findings import Finding
    from trivet.renderers.mermaid.rules import Diagram

_FREE_TEXT = ("message", "hint", "subject", "excerpt", "cause", "repeat")


def hide_in_finding(finding: "Finding", secrets: Secrets) -> "Finding":
    texts = {name: secrets.hide(getattr(finding, name)) for name in _FREE_TEXT}
    return finding.model_copy(update=texts | {"similar": tuple(map(secrets.hide, finding.similar))})


def without_secret_labels(diagram: "Diagram", secrets: Secrets) -> "Diagram":
    labels = tuple(lines for lines in diagram.labels if not secrets.appear_in(" ".join(lines)))
    return diagram.model_copy(update={"labels": labels})


def drop_screenshots_of_secrets(html_file: Path, seen: "Observation", secrets: Secrets) -> None:
    for index, diagram in enumerate(seen.diagrams):
        if secrets.appear_in("\n".join([diagram.source or "", *diagram.texts])):
            seen.diagram_screenshots.pop(index, None)
            seen.screenshot, seen.place_screenshots = None, {}
    if seen.screenshot and secrets.appear_in(html_file.read_text("utf-8", "replace")):
        seen.screenshot, seen.place_screenshots = None, {}
