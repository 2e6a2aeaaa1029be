"""Works out whether each parameter of a step function is a value, a World or a fixture."""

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
    """A function cannot be used as a step definition. The message says why."""


@dataclass
class Signature:
    """A function's parameters, grouped by source. `values` and `attachments` map to type hints."""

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
    """Classify a function's parameters. `kinds` are its expression's parameter types, in order."""
    _check_callable(function)
    signature, others = Signature(), []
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
            others.append((name, hint))
        if is_optional:
            signature.optional.add(name)

    signature.values = dict(others[: len(kinds)])
    rest = dict(others[len(kinds) :])
    signature.attachments = {name: rest.pop(name) for name in (TABLE, DOC_STRING) if name in rest}
    unfilled = [name for name in rest if name not in signature.optional]
    if unfilled or len(signature.values) < len(kinds):
        names = ", ".join([*signature.values, *unfilled])
        raise SignatureMismatch(
            f"does not fit its expression. Values that the expression gives: {len(kinds)}. "
            f"Parameters for them: {names or 'none'}. "
            f"Fixtures: {', '.join(signature.fixtures) or 'none'}"
        )
    for (name, hint), kind in zip(signature.values.items(), kinds, strict=True):
        if kind in _NUMBERS and hint is str:
            reason = f"{{{kind}}} is a number, but `{name}` is a str"
            raise SignatureMismatch(f"does not fit its expression: {reason}")
    return signature


def _check_callable(function: Callable[..., Any]) -> None:
    inner = inspect.unwrap(function)
    if inspect.iscoroutinefunction(inner) or inspect.isasyncgenfunction(inner):
        raise SignatureMismatch("is async, so its body would never run")
    if inspect.isgeneratorfunction(inner):
        raise SignatureMismatch("is a generator, so its body would never run")
    for each in inspect.signature(function).parameters.values():
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise SignatureMismatch(f"takes `{each}`, but a step's arguments are passed by name")


def _type_of(
    function: Callable[..., Any], parameter: inspect.Parameter, *, may_be_unknown: bool
) -> Any:
    if parameter.annotation is parameter.empty:
        return Any
    # Resolve each hint separately, as a fixture's type may be imported only for type checkers.
    holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
    try:
        scope = inspect.unwrap(function).__globals__
        return get_type_hints(holder, scope, include_extras=True)["it"]
    except (NameError, AttributeError) as error:
        if may_be_unknown:
            return Any
        raise SignatureMismatch(f"has an unknown type for `{parameter.name}`: {error}") from None
