"""The models of the catalog, which `trivet stories list --format json` prints."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field

from trivet.config.forges import FORGES


class Step(BaseModel, frozen=True):
    keyword: str = Field(description="The keyword as written, with any trailing space.")
    text: str
    line: int
    table: list[list[str]] | None = None
    doc_string: str | None = None
    media_type: str | None = Field(None, description="What follows a doc string's opening quotes.")

    def __str__(self) -> str:
        return self.keyword + self.text


class Case(BaseModel, frozen=True):
    id: str
    name: str
    line: int = Field(description="The line of the Scenario, or of the Outline's row.")
    tags: list[str] = Field(description="The case's own tags, and those that it inherits.")
    steps: list[Step] = Field(description="The Background steps, then the case's own steps.")
    pickle: dict[str, Any] = Field(exclude=True, repr=False)

    @property
    def needs(self) -> list[str]:
        return [tag.removeprefix("@needs:") for tag in self.tags if tag.startswith("@needs:")]

    @property
    def excluded_forges(self) -> list[str]:
        return [forge for forge in FORGES if f"@skip:{forge}" in self.tags]


class Rule(BaseModel, frozen=True):
    id: str
    name: str
    description: str
    line: int
    tags: list[str]
    cases: list[Case]


class Story(BaseModel, frozen=True):
    id: str
    name: str
    description: str
    suite: str
    file: str = Field(description="The path, relative to the folder of `pyproject.toml`.")
    line: int
    language: str
    tags: list[str]
    rules: list[Rule]
    source: str = Field(exclude=True, repr=False)
    document: dict[str, Any] = Field(exclude=True, repr=False)

    def cases(self) -> Iterator[Case]:
        return (case for rule in self.rules for case in rule.cases)


class Listing(BaseModel, frozen=True):
    version: Literal[1] = 1
    stories: list[Story]
