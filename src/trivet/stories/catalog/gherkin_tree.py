"""Helpers for reading the syntax tree that Cucumber's parser returns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gherkin.dialect import DIALECTS

from trivet.findings import Code

Node = dict[str, Any]
CASE_ID = "case_id"


class RuleViolation(NamedTuple):
    line: int
    code: Code
    message: str
    hint: str = ""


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
    return cells(examples["tableHeader"]) if "tableHeader" in examples else []


def rows_with_ids(scenario: Node) -> Iterator[tuple[Node, str]]:
    for examples in scenario["examples"]:
        if CASE_ID in (names := columns(examples)):
            yield from ((row, cells(row)[names.index(CASE_ID)]) for row in examples["tableBody"])


def keywords(feature: Node, *kinds: str) -> list[str]:
    """Return the keywords of these kinds in the Feature's own language."""
    dialect: Any = DIALECTS[feature["language"]]
    return [word for kind in kinds for word in dialect[kind]]


def is_outline(feature: Node, scenario: Node) -> bool:
    return bool(scenario["examples"]) or scenario["keyword"] not in keywords(feature, "scenario")
