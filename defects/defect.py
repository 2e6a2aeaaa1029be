"""A defect: one small edit, and the failure that it must cause."""

from dataclasses import dataclass
from pathlib import Path


class CannotRun(Exception):
    """A trial would prove nothing, so it is not held."""


@dataclass(frozen=True)
class Defect:
    name: str
    suite: str  # the folder of the suite that must catch it
    file: str
    old: str  # occurs once in the file
    new: str
    reason: str  # a regular expression that the message of a failure must match
    likeliest: str = ""  # tests with this in their id run first; it only saves time

    def applied_to(self, root: Path) -> str:
        """The file's text with the fault in it."""
        file = root / self.file
        text = file.read_text("utf-8") if file.exists() else ""
        if (times := text.count(self.old)) != 1:
            raise CannotRun(f"{self.name}: {self.file} holds {self.old!r} {times} times, not once.")
        return text.replace(self.old, self.new)
