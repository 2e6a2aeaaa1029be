"""Turns a `.feature` file into a Story, using Cucumber's parser and compiler."""

import copy
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gherkin import Compiler, Parser
from gherkin.ast_builder import AstBuilder
from gherkin.dialect import DIALECTS
from gherkin.errors import CompositeParserException, ParserException
from gherkin.stream.id_generator import IdGenerator

from trivet.findings import Code, Finding, Source
from trivet.redaction.masking import map_strings
from trivet.stories.model import Case, Rule, Step, Story

Node = dict[str, Any]
CASE_ID = "case_id"

_MAX_SIZE = 1_000_000
_MARK = "\ud800"  # no UTF-8 file can contain it


class RuleViolation(NamedTuple):
    line: int
    code: Code
    message: str
    hint: str = ""

    def finding_in(self, file: str) -> Finding:
        source = Source(file=file, line=self.line)
        return Finding(code=self.code, source=source, message=self.message, hint=self.hint)


class UnreadableFeature(Exception):
    def __init__(self, line: int, reason: str, hint: str = "") -> None:
        self.violation = RuleViolation(line, Code.STORY_SYNTAX, reason, hint)


def read_source(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_SIZE:
            raise UnreadableFeature(1, f"The file is over {_MAX_SIZE:,} bytes.", "Split the story.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableFeature(line, "The file is not in UTF-8.", "Save it as UTF-8.") from None
    except OSError as error:
        message = f"The file cannot be read: {error.strerror}."
        raise UnreadableFeature(1, message, "Make it readable, or remove it.") from None


def parse(source: str, uri: str, ids: IdGenerator) -> Node:
    try:
        document = Parser(AstBuilder(ids)).parse(source)
    except (CompositeParserException, ParserException) as error:
        # The parser's later errors mostly follow from its first.
        first = error.errors[0] if isinstance(error, CompositeParserException) else error
        reason = str(first).partition("): ")[2]
        hint = ""
        if "got '" in reason:
            hint = (
                "Keywords are case-sensitive. For another language, begin with `# language: CODE`."
            )
        message = f"This is not valid Gherkin: {reason}"
        raise UnreadableFeature(first.location["line"], message, hint) from None
    if "feature" not in document:
        raise UnreadableFeature(1, "The file has no Feature.", "Write one, or remove the file.")
    return {**document, "uri": uri}


def compile_pickles(document: Node, ids: IdGenerator | None = None) -> Any:
    """Compile an escaped copy, because Cucumber would read a column name such as `price ($)` as
    a regular expression, and would substitute a `<name>` inside a cell's value."""
    escaped: Any = copy.deepcopy(document)
    for scenario in descendants(escaped["feature"], "scenario"):
        for examples in scenario["examples"]:
            for cell in examples.get("tableHeader", {}).get("cells", ()):
                cell["value"] = re.escape(cell["value"])
            for cell in (cell for row in examples["tableBody"] for cell in row["cells"]):
                cell["value"] = _MARK + cell["value"].replace("<", f"<{_MARK}")
    return map_strings(Compiler(ids).compile(escaped), lambda text: text.replace(_MARK, ""))


def compile_story(document: Node, source: str, suite: str, ids: IdGenerator) -> Story:
    """Build the Story for a document that has already passed the catalog's rules."""
    feature = document["feature"]
    steps = steps_by_id(feature)
    pickles = defaultdict(list)
    for pickle in compile_pickles(document, ids):
        pickles[pickle["astNodeIds"][0]].append(pickle)

    def compile_rule(rule: Node) -> Rule:
        cases = []
        for scenario in children(rule, "scenario"):
            names = [name for _, name in rows_with_ids(scenario)] or [_id(scenario, "case")]
            for name, pickle in zip(names, pickles[scenario["id"]], strict=True):
                cases.append(_case(name, pickle, steps))
        return Rule(**_common_fields(rule, "rule"), cases=cases)

    return Story(
        **_common_fields(feature, "story"),
        suite=suite,
        file=document["uri"],
        language=feature["language"],
        rules=[compile_rule(rule) for rule in children(feature, "rule")],
        source=source,
        document=document,
    )


def _id(node: Node, kind: str) -> str:
    return value_of(tagged(node, kind)[0])


def _common_fields(node: Node, kind: str) -> dict[str, Any]:
    return {
        "id": _id(node, kind),
        "name": node["name"],
        "description": textwrap.dedent(node["description"]).strip(),
        "line": line_of(node),
        "tags": [tag["name"] for tag in node["tags"]],
    }


def _case(name: str, pickle: Node, steps: dict[str, Node]) -> Case:
    return Case(
        id=name,
        name=pickle["name"],
        line=line_of(pickle),
        tags=list(dict.fromkeys([*(tag["name"] for tag in pickle["tags"]), f"@case:{name}"])),
        steps=[_step(step, steps[step["astNodeIds"][0]]) for step in pickle["steps"]],
        pickle=pickle,
    )


def _step(compiled: Node, written: Node) -> Step:
    argument = compiled.get("argument", {})
    table = argument.get("dataTable")
    doc_string = argument.get("docString", {})
    return Step(
        keyword=written["keyword"],
        text=compiled["text"],
        line=line_of(written),
        table=[cells(row) for row in table["rows"]] if table else None,
        doc_string=doc_string.get("content"),
        media_type=doc_string.get("mediaType"),
    )


def line_of(node: Node) -> int:
    return int(node["location"]["line"])


def title(kind: str, node: Node) -> str:
    return f"{kind} '{node['name']}'" if node["name"] else f"This {kind}"


def children(node: Node, kind: str) -> list[Node]:
    return [child[kind] for child in node["children"] if kind in child]


def descendants(feature: Node, *kinds: str) -> list[Node]:
    parents = [feature, *children(feature, "rule")]
    return [each for kind in kinds for parent in parents for each in children(parent, kind)]


def steps_by_id(feature: Node) -> dict[str, Node]:
    parents = descendants(feature, "background", "scenario")
    return {step["id"]: step for parent in parents for step in parent["steps"]}


def tagged(node: Node, kind: str) -> list[Node]:
    return [tag for tag in node["tags"] if tag["name"].startswith(f"@{kind}:")]


def value_of(tag: Node) -> str:
    return str(tag["name"].partition(":")[2])


def cells(row: Node) -> list[str]:
    return [cell["value"] for cell in row["cells"]]


def columns(examples: Node) -> list[str]:
    if "tableHeader" in examples:
        return cells(examples["tableHeader"])
    return []


def rows_with_ids(scenario: Node) -> Iterator[tuple[Node, str]]:
    for examples in scenario["examples"]:
        names = columns(examples)
        if CASE_ID in names:
            yield from ((row, cells(row)[names.index(CASE_ID)]) for row in examples["tableBody"])


def keywords(feature: Node, *kinds: str) -> list[str]:
    """Return the keywords of these kinds in the Feature's own language."""
    dialect: Any = DIALECTS[feature["language"]]
    return [word for kind in kinds for word in dialect[kind]]


def is_outline(feature: Node, scenario: Node) -> bool:
    return bool(scenario["examples"]) or scenario["keyword"] not in keywords(feature, "scenario")
