"""Renders the catalog as Markdown, escaping any markup in the stories' own text."""

import html
import re
from collections.abc import Iterable, Iterator

from trivet.stories.catalog.model import Step, Story
from trivet.support.text import backticks_around, markdown_code


def as_markdown(stories: Iterable[Story]) -> str:
    blocks = ["# Stories", *(block for story in stories for block in _blocks(story))]
    return "\n\n".join(blocks) + "\n"


def _blocks(story: Story) -> Iterator[str]:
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
            steps = "\n".join(line for step in case.steps for line in _lines(step))
            fence = backticks_around(steps, at_least=3)
            yield f"{fence}gherkin\n{steps}\n{fence}"


def _lines(step: Step) -> Iterator[str]:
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
