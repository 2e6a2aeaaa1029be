"""Checks the structure of a Feature: its Rules, Scenarios, descriptions and Examples."""

import re
from collections import Counter
from collections.abc import Iterator

from trivet.findings import Code
from trivet.stories.catalog import gherkin_tree as tree
from trivet.stories.catalog.gherkin_tree import CASE_ID, Node, RuleViolation, line_of


def structure_violations(feature: Node, source: str) -> Iterator[RuleViolation]:
    rules = tree.children(feature, "rule")
    for kind, node in [("Feature", feature), *(("Rule", rule) for rule in rules)]:
        if not node["description"].strip():
            message = f"{tree.title(kind, node)} has no description."
            yield RuleViolation(line_of(node), Code.STORY_DESCRIPTION, message)
    for scenario in tree.children(feature, "scenario"):
        message = f"{tree.title('Scenario', scenario)} is outside a Rule."
        yield RuleViolation(line_of(scenario), Code.STORY_STRUCTURE, message)
    if not rules and not tree.children(feature, "scenario"):
        yield _empty("Feature", feature, "Rule")
    for rule in rules:
        if not tree.children(rule, "scenario"):
            yield _empty("Rule", rule, "Scenario")
    for scenario in tree.descendants(feature, "scenario"):
        if not scenario["steps"]:
            yield _empty("Scenario", scenario, "steps")
        if tree.is_outline(feature, scenario):
            yield from _outline_violations(scenario)
    yield from _mistyped_keywords(feature, source.split("\n"))


def _empty(kind: str, node: Node, missing: str) -> RuleViolation:
    message = f"{tree.title(kind, node)} is empty: it has no {missing}."
    return RuleViolation(line_of(node), Code.STORY_STRUCTURE, message, "Finish it, or remove it.")


def _outline_violations(outline: Node) -> Iterator[RuleViolation]:
    def violation(node: Node, reason: str, hint: str = "") -> RuleViolation:
        message = f"{tree.title('Outline', outline)} {reason}"
        return RuleViolation(line_of(node), Code.STORY_EXAMPLES, message, hint)

    texts = [outline["name"], *(text for step in outline["steps"] for text in _texts_of(step))]
    if not outline["examples"]:
        yield violation(outline, f"has no Examples, and so no {CASE_ID} column.")
    for examples in outline["examples"]:
        header = examples.get("tableHeader", examples)
        names = Counter(tree.columns(examples))
        if CASE_ID not in names:
            yield violation(header, f"has Examples without a {CASE_ID} column.")
        elif not examples["tableBody"]:
            yield violation(header, "has Examples without rows.", "Add a row for each case.")
        for name, count in names.items():
            if count > 1:
                yield violation(header, f"repeats the column '{name}'.", "Rename or remove one.")
            elif name != CASE_ID and not any(f"<{name}>" in text for text in texts):
                hint = f"Use <{name}> in a step or in the title, or remove the column."
                yield violation(header, f"has a column '{name}' that no step uses.", hint)


def _texts_of(step: Node) -> list[str]:
    rows = step.get("dataTable", {}).get("rows", [])
    doc_string = [step.get("docString", {}).get(part, "") for part in ("content", "mediaType")]
    return [step["text"], *doc_string, *(cell for row in rows for cell in tree.cells(row))]


def _mistyped_keywords(feature: Node, lines: list[str]) -> Iterator[RuleViolation]:
    """Find keywords such as `scenario:` or `given`, which Gherkin reads as description text."""
    headings = tree.keywords(feature, "rule", "background", "scenario", "scenarioOutline")
    step_keywords = tree.keywords(feature, "given", "when", "then", "and")
    steps = tuple(word.casefold() for word in step_keywords)
    for node in [feature, *tree.descendants(feature, "rule", "background", "scenario")]:
        number = line_of(node)
        # Outside a Scenario, "Examples:" can only be prose.
        words = headings + tree.keywords(feature, "examples") if "examples" in node else headings
        heading = re.compile(rf"({'|'.join(map(re.escape, words))})\s*:", re.IGNORECASE)
        for index, text in enumerate(filter(None, map(str.strip, node["description"].split("\n")))):
            number = next(n + 1 for n in range(number, len(lines)) if lines[n].strip() == text)
            # Later lines of prose may well begin with "when" or "and".
            is_step = "steps" in node and index == 0 and text.casefold().startswith(steps)
            if is_step or heading.match(text):
                message = f"Gherkin reads '{text}' as description, so it would never run."
                hint = "Keywords are case-sensitive, and take no space before a colon."
                yield RuleViolation(number, Code.STORY_SYNTAX, message, hint)
