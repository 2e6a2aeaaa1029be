"""Keeping a suite's secrets out of what a scan gives back: its text, pictures and labels."""

from collections.abc import Callable
from dataclasses import dataclass

from trivet.docs.observation import Observation
from trivet.docs.pages import SitePage
from trivet.docs.result import DocsFinding
from trivet.mermaid.diagram import Diagram

_FREE_TEXT = ("message", "hint", "excerpt", "cause", "repeat")


@dataclass(frozen=True)
class Discretion:
    scrub: Callable[[str], str]

    def finding(self, finding: DocsFinding) -> DocsFinding:
        texts = {name: self.scrub(getattr(finding, name)) for name in _FREE_TEXT}
        return finding.model_copy(update=texts)

    def diagram(self, diagram: Diagram) -> Diagram:
        """Less the labels that must not be written down."""
        labels = tuple(lines for lines in diagram.labels if not self._is_secret(" ".join(lines)))
        return diagram.model_copy(update={"labels": labels})

    def drop_pictures(self, page: SitePage, seen: Observation) -> None:
        """Pixels cannot be scrubbed."""
        for index, diagram in enumerate(seen.diagrams):
            if self._is_secret("\n".join([diagram.source or "", *diagram.texts])):
                seen.diagram_pictures.pop(index, None)
                seen.picture = None
        if seen.picture and self._is_secret(page.file.read_text("utf-8", "replace")):
            seen.picture = None

    def _is_secret(self, text: str) -> bool:
        return self.scrub(text) != text
