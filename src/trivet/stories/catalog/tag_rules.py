"""Checks a Feature's ids and tags."""

import re
from collections.abc import Iterator, Mapping, Sequence

from trivet.config.forges import FORGES
from trivet.config.stories import BUILT_IN_KINDS, ID_FORM, ID_PATTERN
from trivet.findings import Code
from trivet.stories.catalog import gherkin_tree as tree
from trivet.stories.catalog.gherkin_tree import CASE_ID, Node, RuleViolation, line_of
from trivet.text import did_you_mean

Registry = Mapping[str, Sequence[str]]
_ID_KIND = {"Feature": "story", "Rule": "rule", "Scenario": "case"}
_ELEMENT_OF_ID = {kind: element for element, kind in _ID_KIND.items()}
_EXACTLY_ONE = ("owner", "risk")
_AT_LEAST_ONE = ("actor", "edition")


def tag_violations(feature: Node, registry: Registry) -> Iterator[RuleViolation]:
    for element, node in _elements(feature):
        if (kind := _ID_KIND.get(element)) and (count := len(_distinct(node, kind))) != 1:
            title = tree.title(element, node)
            message = f"{title} needs exactly one @{kind}: tag, and has {count}."
            hint = f"Write one id above it, such as @{kind}:some-name."
            yield RuleViolation(line_of(node), Code.STORY_ID, message, hint)
        seen = set()
        for tag in node["tags"]:
            if tag["name"] in seen:
                message = f"The tag {tag['name']} is repeated."
                yield RuleViolation(line_of(tag), Code.STORY_TAG, message, "Remove one of them.")
            elif violation := _check_tag(element, tag, registry):
                yield violation
            seen.add(tag["name"])
    for kind in filter(registry.__contains__, (*_EXACTLY_ONE, *_AT_LEAST_ONE)):
        count = len(_distinct(feature, kind))
        if count == 0 or (count > 1 and kind in _EXACTLY_ONE):
            wanted = "exactly one" if kind in _EXACTLY_ONE else "at least one"
            title = tree.title("Feature", feature)
            message = f"{title} needs {wanted} @{kind}: tag, and has {count}."
            hint = f"The registered values are: {', '.join(registry[kind])}."
            yield RuleViolation(line_of(feature), Code.STORY_TAG, message, hint)
    for name, line in ids_in(feature):
        if not re.fullmatch(ID_PATTERN, name):
            yield RuleViolation(line, Code.STORY_ID, f"The id '{name}' is not {ID_FORM}.")


def ids_in(feature: Node) -> Iterator[tuple[str, int]]:
    """Yield each story, rule and case id, with its line."""
    for element, node in _elements(feature):
        if element == "Outline":
            yield from ((name, line_of(row)) for row, name in tree.rows_with_ids(node))
        elif kind := _ID_KIND.get(element):
            yield from _distinct(node, kind).items()


def _elements(feature: Node) -> Iterator[tuple[str, Node]]:
    yield "Feature", feature
    yield from (("Rule", rule) for rule in tree.children(feature, "rule"))
    for scenario in tree.descendants(feature, "scenario"):
        yield "Outline" if tree.is_outline(feature, scenario) else "Scenario", scenario
        yield from (("Examples", examples) for examples in scenario["examples"])


def _distinct(node: Node, kind: str) -> dict[str, int]:
    return {tree.value_of(tag): line_of(tag) for tag in tree.tagged(node, kind)}


def _check_tag(element: str, tag: Node, registry: Registry) -> RuleViolation | None:
    name, line = tag["name"], line_of(tag)
    kind, colon, value = name[1:].partition(":")
    if colon and kind in _ELEMENT_OF_ID:
        if element == _ELEMENT_OF_ID[kind]:
            return None
        where = "an Outline" if element == "Outline" else f"this {element}"
        is_row = kind == "case" and element in ("Outline", "Examples")
        hint = f"Its rows have their ids in the {CASE_ID} column." if is_row else "Move the tag."
        message = f"{name} is on {where}, but belongs on a {_ELEMENT_OF_ID[kind]}."
        return RuleViolation(line, Code.STORY_ID, message, hint)
    if kind == "needs":
        message, hint = f"{name} names no capability.", "Write it as @needs:CAPABILITY."
        return None if value else RuleViolation(line, Code.STORY_TAG, message, hint)
    if value in registry.get(kind, ()) or (kind == "skip" and value in FORGES):
        return None
    if kind == "skip" and kind not in registry:
        message = f"{name} names no code host."
        return RuleViolation(line, Code.STORY_TAG, message, did_you_mean(value, FORGES))
    if not colon:
        hint = "Write the tag as @kind:value, using a kind and a value that are registered there."
    elif kind in registry:
        hint = did_you_mean(value, registry[kind])
    else:
        hint = f"The kind '{kind}' is unknown. {did_you_mean(kind, [*registry, *BUILT_IN_KINDS])}"
    message = f"The tag {name} is not registered in [tool.trivet.stories.tags]."
    return RuleViolation(line, Code.STORY_TAG, message, hint)
