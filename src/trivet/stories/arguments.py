"""Reads what each parameter of a step function wants, and converts the step's values to suit."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, is_dataclass
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import yaml
from pydantic import BaseModel, ConfigDict, RootModel, TypeAdapter, ValidationError
from pydantic.errors import PydanticSchemaGenerationError

from trivet.stories.model import Step
from trivet.stories.steps import World

TABLE = "table"
DOC_STRING = "doc_string"
_NUMBERS = {"int", "float", "double", "byte", "short", "long", "biginteger", "bigdecimal"}


class SignatureMismatch(Exception):
    """A function cannot be used as a step definition. The message says why."""


class InvalidArgument(Exception):
    """A value in the story does not match the type of the step function's parameter."""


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
            what = name.replace("_", " ")
            is_given = getattr(step, name) is not None
            if is_given and name not in self.attachments:
                raise SignatureMismatch(f"has no parameter `{name}` for the {what} of the step")
            if not is_given and name in self.attachments and name not in self.optional:
                raise SignatureMismatch(f"takes `{name}`, but there is no {what} under the step")


def fit(
    function: Callable[..., Any], kinds: Sequence[str], is_fixture: Callable[[str], bool]
) -> Signature:
    """Classify a function's parameters. `kinds` are its expression's parameter types, in order."""
    _check_callable(function)
    signature = Signature()
    others = []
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


def from_text(name: str, value: object, hint: Any) -> object:
    with _as_invalid_argument(f"`{name}`"):
        return _adapter(hint).validate_python(value)


def from_table(rows: list[list[str]], hint: Any) -> object:
    """Read a table as one record, a list of records, a list of values or rows, as `hint` says."""
    item = next(iter(get_args(_unwrap(hint))), Any)
    data: object = rows
    first_row = 1
    if _is_record(hint):
        if len(rows[0]) != 2:
            raise InvalidArgument(
                "A table for one record must have two columns: names and values. "
                "For rows under a header, annotate `table` as a list."
            )
        item = hint
        data = _record([row[0] for row in rows], [row[1] for row in rows], hint)
    elif _is_record(item):
        _record(rows[0], rows[0], item)  # checks the header, even if there are no rows
        data = [_record(rows[0], row, item) for row in rows[1:]]
        first_row = 2
    elif item is not Any and not _is_sequence(item):
        if len(rows[0]) != 1:
            raise InvalidArgument("A table for a list of plain values must have one column.")
        data = [row[0] for row in rows]
    with _as_invalid_argument("The table", first_row):
        # Every cell is text, so strict validation would reject every number.
        return _adapter(hint).validate_python(data, strict=False, extra=_extra_policy(item))


def from_doc_string(text: str, media_type: str | None, hint: Any) -> object:
    """For a record or a list, parse the text as JSON, or as YAML if its media type says so."""
    with _as_invalid_argument("The doc string"):
        if not (_is_record(hint) or _is_sequence(hint)):
            return _adapter(hint).validate_python(text)
        if not (media_type or "").lower().endswith(("yaml", "yml")):
            return _adapter(hint).validate_json(text, extra=_extra_policy(hint))
        try:
            return _adapter(hint).validate_python(yaml.safe_load(text), extra=_extra_policy(hint))
        except yaml.YAMLError as error:
            raise InvalidArgument(f"The doc string is not valid YAML: {error}") from None


def _record(names: list[str], values: list[str], hint: Any) -> dict[str, str]:
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise InvalidArgument(f"The table names '{repeated[0]}' twice.")
    fields = getattr(_unwrap(hint), "model_fields", {})
    optional = {
        spelling
        for name, each in fields.items()
        for spelling in (name, each.validation_alias)
        if isinstance(spelling, str) and not each.is_required()
    }
    pairs = zip(names, values, strict=True)
    return {name: value for name, value in pairs if value or name not in optional}


def _unwrap(hint: Any) -> Any:
    """Return the type inside `Annotated`, `| None`, a `type` alias or a `RootModel`."""
    if isinstance(hint, type) and issubclass(hint, RootModel):
        return _unwrap(hint.model_fields["root"].annotation)
    if hasattr(hint, "__value__"):
        return _unwrap(hint.__value__)
    inner = [each for each in get_args(hint) if each is not NoneType]
    origin = get_origin(hint)
    if origin is Annotated or (origin in (Union, UnionType) and len(inner) == 1):
        return _unwrap(inner[0])
    return hint


def _class_of(hint: Any) -> type:
    kind = get_origin(_unwrap(hint)) or _unwrap(hint)
    return kind if isinstance(kind, type) else object


def _is_record(hint: Any) -> bool:
    return issubclass(_class_of(hint), BaseModel | Mapping) or is_dataclass(_class_of(hint))


def _is_sequence(hint: Any) -> bool:
    kind = _class_of(hint)
    return issubclass(kind, Sequence | Set) and not issubclass(kind, str | bytes)


def _extra_policy(hint: Any) -> Literal["forbid"] | None:
    """Forbid unknown fields unless the model says otherwise, so a misspelt column is an error."""
    return None if "extra" in getattr(_unwrap(hint), "model_config", {}) else "forbid"


def _adapter(hint: Any) -> TypeAdapter[Any]:
    try:
        return TypeAdapter(hint)
    except PydanticSchemaGenerationError:
        return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True))


@contextmanager
def _as_invalid_argument(what: str, first_row: int | None = None) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        lines = [f"{what} does not match its type in the step's signature:"]
        for each in error.errors():
            place = list(map(str, each["loc"]))
            if first_row and place and isinstance(each["loc"][0], int):
                place[0] = f"row {each['loc'][0] + first_row}"
            reason = each["msg"]
            if place:
                reason = f"{', '.join(place)}: {reason}"
            if each["type"] != "missing":
                reason += f" (found {each['input']!r})"
            lines.append(f"  {reason}")
        raise InvalidArgument("\n".join(lines)) from None
