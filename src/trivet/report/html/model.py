"""The data that the HTML report shows, for both docs scans and pytest runs."""

from typing import Literal

from pydantic import BaseModel


class Screenshot(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    caption: str
    png: bytes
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
    """A finding or a failed test."""

    severity: Literal["error", "warning"] = "error"
    label: str
    title: str
    message: str = ""
    hint: str = ""
    excerpt: Excerpt | None = None
    pages: list[str] = []
    pictures: list[Screenshot] = []
    comparisons: list[Comparison] = []
    blocked: list[str] = []
    traces: list[str] = []
    command: str = ""
    details: list[tuple[str, str]] = []
    """Long texts, such as a traceback, each with its heading."""


class Outcome(BaseModel):
    name: str
    verdict: str
    seconds: float


class Report(BaseModel):
    subject: str
    passed: bool
    counts: dict[str, str]
    problems: list[Problem] = []
    notices: list[str] = []
    gallery: list[Screenshot] = []
    tests: list[Outcome] = []
