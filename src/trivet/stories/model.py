"""The models of the stories, which `trivet stories list` prints as JSON or as Markdown."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field

from trivet.config.live import FORGES
from trivet.support.text import backticks_around, markdown_code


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


def as_markdown(stories: Iterable[Story]) -> str:
    """Render the stories as Markdown, escaping any markup in their own text."""
    blocks = ["# Stories", *(block for story in stories for block in _markdown_blocks(story))]
    return "\n\n".join(blocks) + "\n"


def _markdown_blocks(story: Story) -> Iterator[str]:
    yield f"## {_escaped(story.name or story.id)}"
    yield f"{_tags(story.tags)} in {markdown_code(story.file)}"
    yield _escaped(story.description)
    for rule in story.rules:
        yield f"### {_escaped(rule.name or rule.id)}"
        yield _tags(rule.tags)
        yield _escaped(rule.description)
        for case in rule.cases:
            yield f"#### {_escaped(case.name or case.id)}"
            yield _tags(tag for tag in case.tags if tag not in (*story.tags, *rule.tags))
            steps = "\n".join(line for step in case.steps for line in _gherkin_lines(step))
            fence = backticks_around(steps, at_least=3)
            yield f"{fence}gherkin\n{steps}\n{fence}"


def _gherkin_lines(step: Step) -> Iterator[str]:
    yield str(step)
    rows = [[c.replace("|", r"\|").replace("\n", r"\n") for c in row] for row in step.table or ()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from (f"  | {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
    if step.doc_string is not None:
        quoted = [f'"""{step.media_type or ""}', *step.doc_string.split("\n"), '"""']
        yield from (f"  {line}" for line in quoted)


def _escaped(text: str) -> str:
    lines = "\n".join(line.strip() for line in text.split("\n"))
    escaped = re.sub(r"[\\`*_\[\]{}#]", r"\\\g<0>", html.escape(lines, quote=False))
    # Not every Markdown dialect lets a backslash escape these.
    return re.sub(r"[~|]|^[-=+!?:]", lambda sign: f"&#{ord(sign[0])};", escaped, flags=re.MULTILINE)


def _tags(tags: Iterable[str]) -> str:
    return " ".join(map(markdown_code, tags))
