"""Fitting a step function's parameters to its expression, the World and fixtures."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, get_type_hints

from trivet.stories.catalog.model import Step
from trivet.stories.steps.world import World

TABLE, DOC_STRING = "table", "doc_string"
_NUMBERS = {"int", "float", "double", "byte", "short", "long", "biginteger", "bigdecimal"}


class SignatureMismatch(Exception):
    """Why a function cannot be a step's definition."""


@dataclass
class Signature:
    """Where each parameter's argument comes from. Values and attachments carry their types."""

    values: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    worlds: dict[str, type[World]] = field(default_factory=dict)
    fixtures: list[str] = field(default_factory=list)
    optional: set[str] = field(default_factory=set)

    def check_against(self, step: Step) -> None:
        for name in (TABLE, DOC_STRING):
            what, is_given = name.replace("_", " "), getattr(step, name) is not None
            if is_given and name not in self.attachments:
                raise SignatureMismatch(f"has no parameter `{name}` for the {what} of the step")
            if not is_given and name in self.attachments and name not in self.optional:
                raise SignatureMismatch(f"takes `{name}`, but there is no {what} under the step")


def fit(
    function: Callable[..., Any], kinds: Sequence[str], is_fixture: Callable[[str], bool]
) -> Signature:
    """`kinds` names the expression's parameter types, in order."""
    _refuse_what_cannot_run(function)
    signature, free = Signature(), []
    for name, parameter in inspect.signature(function).parameters.items():
        is_optional = parameter.default is not parameter.empty
        wants_fixture = not is_optional and is_fixture(name)
        hint = _type_of(function, parameter, may_be_unknown=wants_fixture)
        if inspect.isclass(hint) and issubclass(hint, World):
            signature.worlds[name] = hint
        elif wants_fixture and name not in (TABLE, DOC_STRING):
            signature.fixtures.append(name)
        elif name == "world":
            signature.worlds[name] = World
        else:
            free.append((name, hint))
        if is_optional:
            signature.optional.add(name)

    signature.values = dict(free[: len(kinds)])
    rest = dict(free[len(kinds) :])
    signature.attachments = {name: rest.pop(name) for name in (TABLE, DOC_STRING) if name in rest}
    spare = [name for name in rest if name not in signature.optional]
    if spare or len(signature.values) < len(kinds):
        takers = ", ".join([*signature.values, *spare])
        raise SignatureMismatch(
            f"does not fit its expression. Values that the expression gives: {len(kinds)}. "
            f"Parameters for them: {takers or 'none'}. "
            f"Fixtures: {', '.join(signature.fixtures) or 'none'}"
        )
    for (name, hint), kind in zip(signature.values.items(), kinds, strict=True):
        if kind in _NUMBERS and hint is str:
            raise SignatureMismatch(
                f"does not fit its expression: {{{kind}}} is a number, and `{name}` a str"
            )
    return signature


def _refuse_what_cannot_run(function: Callable[..., Any]) -> None:
    inner = inspect.unwrap(function)
    if inspect.iscoroutinefunction(inner) or inspect.isasyncgenfunction(inner):
        raise SignatureMismatch("is async, so its body would never run")
    if inspect.isgeneratorfunction(inner):
        raise SignatureMismatch("is a generator, so its body would never run")
    for each in inspect.signature(function).parameters.values():
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise SignatureMismatch(f"takes `{each}`, and a step's arguments are passed by name")


def _type_of(
    function: Callable[..., Any], parameter: inspect.Parameter, *, may_be_unknown: bool
) -> Any:
    if parameter.annotation is parameter.empty:
        return Any
    # One at a time, since a fixture's type may be imported for type checkers alone.
    alone = SimpleNamespace(__annotations__={"it": parameter.annotation})
    try:
        scope = inspect.unwrap(function).__globals__
        return get_type_hints(alone, scope, include_extras=True)["it"]
    except (NameError, AttributeError) as error:
        if may_be_unknown:
            return Any
        raise SignatureMismatch(
            f"gives `{parameter.name}` a type that is unknown: {error}"
        ) from None
