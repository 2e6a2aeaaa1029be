"""The data that a report shows. It is plain data, so reports can be stored and joined."""

from typing import Literal

from pydantic import BaseModel

Severity = Literal["error", "warning", "known"]


class Screenshot(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    caption: str
    png: bytes
    """It is empty in a stored report if the image showed a secret."""
    shows: str = ""
    """The text in the image. Pixels cannot be redacted, so an image with a secret is omitted."""


class Comparison(BaseModel):
    """A screenshot that differs from its baseline, or has none."""

    actual: Screenshot
    expected: Screenshot | None = None
    difference: Screenshot | None = None


class Excerpt(BaseModel):
    file: str
    line: int
    lines: dict[int, str] = {}
    """That line and its neighbours, by number."""


class Problem(BaseModel):
    """A finding, an exception, or a reason why the whole run failed."""

    cause: str
    """Problems with the same cause and severity are one entry of the report."""
    severity: Severity = "error"
    code: str = ""
    title: str
    message: str = ""
    hint: str = ""
    suite: str = ""
    count: int = 1
    similar: list[str] = []
    """The messages of the other findings that have this cause."""
    excerpt: Excerpt | None = None
    pages: list[str] = []
    pictures: list[Screenshot] = []
    blocked: list[str] = []
    command: str = ""


class StoryStep(BaseModel):
    text: str
    status: Literal["passed", "failed", "not run"]


class Scenario(BaseModel):
    """The case of a story that a test ran."""

    name: str
    example: dict[str, str] = {}
    """The values in its row of an Outline's Examples, by column."""
    steps: list[StoryStep] = []


class Outcome(BaseModel):
    """One test: how it ended, and the evidence that it left."""

    name: str
    verdict: str
    seconds: float = 0
    suite: str = ""
    file: str = ""
    reason: str = ""
    """Why it was skipped, or was expected to fail."""
    problems: list[Problem] = []
    scenario: Scenario | None = None
    excerpt: Excerpt | None = None
    pictures: list[Screenshot] = []
    comparisons: list[Comparison] = []
    blocked: list[str] = []
    traces: list[str] = []
    videos: list[str] = []
    """Like `traces`, paths from the folder in which the run started."""
    command: str = ""
    details: list[tuple[str, str]] = []
    """Long texts, such as a traceback, each with its heading."""


class Report(BaseModel):
    subject: str
    verdict: Literal["Passed", "Failed", "Could not start", "Did not finish"]
    figures: dict[str, str] = {}
    """What the heading shows beside the counts of tests and findings, such as the duration."""
    problems: list[Problem] = []
    """Those of a docs scan, and of the run as a whole."""
    tests: list[Outcome] = []
    notices: list[str] = []
    gallery: list[Screenshot] = []


def run_problem(reason: str) -> Problem:
    title, _, rest = reason.strip().partition("\n")
    return Problem(cause=reason, title=title, message=rest)


def could_not_start(subject: str, reason: str) -> Report:
    return Report(subject=subject, verdict="Could not start", problems=[run_problem(reason)])


def did_not_finish(subject: str) -> Report:
    reason = "The run is still going on, or it was killed before it could write its report."
    return Report(subject=subject, verdict="Did not finish", problems=[run_problem(reason)])
