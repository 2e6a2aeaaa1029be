"""One diagram as a page showed it, and the script that reads it."""

from typing import Literal

from pydantic import BaseModel


class Diagram(BaseModel, frozen=True):
    state: Literal["drawn", "refused", "undrawn", "code"]
    source: str | None = None
    error: str | None = None
    was_hidden: bool = False
    size: tuple[float, float] = (0, 0)
    view_box: tuple[float, float] | None = None
    labels: tuple[tuple[str, ...], ...] = ()
    """The lines of each label. There are several only if Mermaid draws each line separately."""
    has_nodes: bool = False

    @property
    def texts(self) -> list[str]:
        """Each distinct label, in the order drawn."""
        return list(dict.fromkeys(" ".join(lines) for lines in self.labels))

    @property
    def subject(self) -> str:
        """What identifies the diagram among known findings, wherever it moves on its page."""
        return (self.source or "").strip() or " ".join(self.texts) or "a diagram"

    def shows(self, label: str) -> bool:
        wanted = " ".join(label.split())
        return any(wanted in lines or wanted == " ".join(lines) for lines in self.labels)
