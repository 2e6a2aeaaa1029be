"""What every check returns."""

from typing import Literal

from pydantic import BaseModel

from trivet.text import printable

Severity = Literal["error", "warning"]


class Source(BaseModel, frozen=True):
    """A file, and a line of it counted from 1."""

    file: str
    line: int


class Finding(BaseModel, frozen=True):
    """One fault: its stable code, where it shows, what is wrong, and a hint at what to change."""

    code: str
    severity: Severity = "error"
    pages: tuple[str, ...] = ()
    source: Source | None = None
    message: str
    hint: str = ""

    def __str__(self) -> str:
        place = f"{self.source.file}:{self.source.line}" if self.source else ", ".join(self.pages)
        headline = f"{place}: " * bool(place) + f"{self.code} {self.message}"
        return printable(headline + f"\n  help: {self.hint}" * bool(self.hint))
