"""Matches a step's text to step definitions, and suggests a definition where there is none."""

import json
import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cucumber_expressions.errors import CucumberExpressionError
from cucumber_expressions.expression import CucumberExpression
from cucumber_expressions.expression_generator import CucumberExpressionGenerator
from cucumber_expressions.parameter_type import ParameterType
from cucumber_expressions.parameter_type_registry import ParameterTypeRegistry

from trivet.findings import Code, Finding, Source
from trivet.stories.catalog.find_files import display_path
from trivet.stories.steps.decorators import CustomType, Declaration, Definition

_DECORATORS = {"Action": "when", "Outcome": "then"}
_SNIPPET_PARAMETERS = {"string": "text: str", "int": "number: int", "float": "amount: float"}


@dataclass(frozen=True)
class Match:
    definition: Definition
    arguments: list[Any]
    """Cucumber's Argument objects, each with the group that it matched in the step's text."""


class StepMatcher:
    def __init__(self, declarations: Iterable[Declaration], root: Path) -> None:
        self.root = root
        self.findings: list[Finding] = []
        self.custom_types: list[CustomType] = []
        self.expressions: dict[Definition, Any] = {}
        self._registry = ParameterTypeRegistry()
        self._matches: dict[str, list[Match]] = {}
        for each in sorted(declarations, key=lambda each: isinstance(each, Definition)):
            try:
                self._add(each)
            except (CucumberExpressionError, re.error) as error:
                advice = "Call trivet.parameter_type(name, pattern)"
                reason = str(error).replace("Please register a ParameterType", advice)
                self.findings.append(self.finding(each, reason.strip()))

    def _add(self, declared: Declaration) -> None:
        if isinstance(declared, Definition):
            self.expressions[declared] = CucumberExpression(declared.expression, self._registry)
        else:
            self._registry.define_parameter_type(
                ParameterType(declared.name, declared.pattern, str, use_for_snippets=False)
            )
            self.custom_types.append(declared)

    def source(self, declared: Declaration) -> Source:
        return Source(file=display_path(declared.file, self.root), line=declared.line)

    def describe(self, definition: Definition) -> str:
        source = self.source(definition)
        name = definition.function.__name__
        return f"{source.file}:{source.line}: {name}: {definition.expression}"

    def finding(self, declared: Declaration, message: str, hint: str = "") -> Finding:
        source = self.source(declared)
        return Finding(code=Code.STEP_DEFINITION, source=source, message=message, hint=hint)

    def matches(self, text: str) -> list[Match]:
        """Return the definitions that match. As in Cucumber, the step's keyword is ignored."""
        if text not in self._matches:
            tried = ((each, pattern.match(text)) for each, pattern in self.expressions.items())
            self._matches[text] = [Match(each, found) for each, found in tried if found is not None]
        return self._matches[text]

    def values(self, match: Match) -> list[object]:
        custom = {each.name for each in self.custom_types}
        return [
            each.group.value if each.parameter_type.name in custom else each.value
            for each in match.arguments
        ]

    def snippet(self, step: dict[str, Any]) -> str:
        """Return the code of a definition that the user can paste, for one of a pickle's steps."""
        expression, kinds = self._expression_for(step["text"])
        parameters = [
            _SNIPPET_PARAMETERS[kind].replace(":", f"_{place}:" if kinds.count(kind) > 1 else ":")
            for place, kind in enumerate(kinds, 1)
        ]
        attached = step.get("argument", {})
        parameters += ["table: list[dict[str, str]]"] if "dataTable" in attached else []
        parameters += ["doc_string: str"] if "docString" in attached else []
        name = "_".join(re.findall(r"[^\W\d_]+", re.sub(r"\{\w+\}", "", expression).lower())[:8])
        if not name.isidentifier() or keyword.iskeyword(name):
            name = "step"
        decorator = _DECORATORS.get(step["type"], "given")
        return (
            f"@{decorator}({json.dumps(expression, ensure_ascii=False)})\n"
            f"def {name}({', '.join(parameters)}):\n"
            "    raise NotImplementedError"
        )

    def _expression_for(self, text: str) -> tuple[str, list[str]]:
        if "\\" in text:  # Cucumber's generator does not escape backslashes
            return re.sub(r"[\\({/]", r"\\\g<0>", text), []
        generated = CucumberExpressionGenerator(self._registry).generate_expressions(text)[0]
        return generated.source, [kind.name for kind in generated.parameter_types]
