"""The step decorators and `World`, which a file of steps imports without Cucumber's libraries."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from trivet.errors import ConfigError
from trivet.support.text import did_you_mean

F = TypeVar("F", bound=Callable[..., Any])
_DECLARED = "__trivet_declared__"


@dataclass(frozen=True)
class Definition:
    """A step definition. It stays equal to itself if its file is imported under a second name."""

    expression: str
    file: Path
    line: int
    function: Callable[..., Any] = field(compare=False)


@dataclass(frozen=True)
class CustomType:
    name: str
    pattern: str
    file: Path
    line: int


Declaration = Definition | CustomType


def given(expression: str) -> Callable[[F], F]:
    """Define a step that sets up a precondition. It matches a Cucumber expression."""
    __tracebackhide__ = True
    return _define(expression, sys._getframe(1))


def when(expression: str) -> Callable[[F], F]:
    """Define a step that performs an action. It matches a Cucumber expression."""
    __tracebackhide__ = True
    return _define(expression, sys._getframe(1))


def then(expression: str) -> Callable[[F], F]:
    """Define a step that checks an outcome. It matches a Cucumber expression."""
    __tracebackhide__ = True
    return _define(expression, sys._getframe(1))


def parameter_type(name: str, pattern: str) -> None:
    """Let expressions use `{name}` for text that matches a regular expression.

    The text is validated, and converted, by the type of the step's parameter.
    """
    __tracebackhide__ = True
    if not re.fullmatch(r"[\w-]+", name):
        raise ConfigError(f"Name the parameter type {name!r} with letters, digits, '-' and '_'.")
    try:
        compiled = re.compile(pattern)
        re.compile(f"({compiled.pattern})")
    except re.error as error:
        raise ConfigError(f"The pattern of {{{name}}} is not a valid regex: {error}.") from None
    if compiled.groupindex or compiled.flags != re.UNICODE:
        raise ConfigError(f"The pattern of {{{name}}} cannot have named groups or flags.")
    caller = sys._getframe(1)
    _record(caller, CustomType(name, compiled.pattern, *_location(caller)))


def declared_in(modules: Iterable[ModuleType]) -> list[Declaration]:
    """Return what the modules declare, with the steps and step modules that they import."""
    return list(dict.fromkeys(each for module in modules for each in _visible_in(module)))


def _visible_in(module: ModuleType) -> Iterator[Declaration]:
    yield from vars(module).get(_DECLARED, ())
    for value in list(vars(module).values()):
        # Not isinstance, which would evaluate lazy objects such as Django's settings.
        if type(value) is ModuleType:
            yield from vars(value).get(_DECLARED, ())
        elif type(value) is FunctionType and _DECLARED in vars(value):
            for each in vars(value)[_DECLARED]:
                if isinstance(each, CustomType) or each.function is value:
                    yield each


def _define(expression: str, caller: FrameType) -> Callable[[F], F]:
    __tracebackhide__ = True
    if not isinstance(expression, str):
        raise ConfigError('A step takes a Cucumber expression, as in @given("{int} apples").')
    location = _location(caller)

    def decorate(function: F) -> F:
        __tracebackhide__ = True
        if not inspect.isfunction(function):
            raise ConfigError(f"The step {expression!r} must be a plain function.")
        # The module keeps a list, so a later function of the same name does not hide this one.
        vars(function)[_DECLARED] = _record(caller, Definition(expression, *location, function))
        return function

    return decorate


def _location(caller: FrameType) -> tuple[Path, int]:
    return Path(caller.f_code.co_filename).resolve(), caller.f_lineno


def _record(caller: FrameType, declaration: Declaration) -> list[Declaration]:
    declared: list[Declaration] = caller.f_globals.setdefault(_DECLARED, [])
    declared.append(declaration)
    return declared


class World(BaseModel):
    """What a case's steps share. Subclass it with annotated fields; each case gets a fresh one.

    A value is checked against its field's type when it is set, and reading one that no step has
    set fails with its name.
    """

    model_config = ConfigDict(
        arbitrary_types_allowed=True, validate_assignment=True, strict=True, defer_build=True
    )

    today: date = Field(frozen=True, description="The date, fixed when the case begins.")

    # Hidden from type checkers, which would otherwise accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            __tracebackhide__ = True
            if name in type(self).model_fields:
                raise AttributeError(f"No step has set {type(self).__name__}.{name}.")
            if name.startswith("_") or hasattr(type(self), name):
                return super().__getattr__(name)
            raise AttributeError(_undeclared(type(self), name))

        def __setattr__(self, name, value):
            __tracebackhide__ = True
            kind = type(self)
            if not (name in kind.model_fields or name.startswith("_") or hasattr(kind, name)):
                raise AttributeError(_undeclared(kind, name))
            try:
                super().__setattr__(name, value)
            except ValidationError as error:
                reason = f"cannot be set to {value!r}: {error.errors()[0]['msg']}"
                raise TypeError(f"{kind.__name__}.{name} {reason}.") from None


def _undeclared(kind: type[World], name: str) -> str:
    return (
        f"{kind.__name__} has no field '{name}'. Declare it in a subclass of trivet.World, "
        f"and annotate the step's parameter with that. {did_you_mean(name, kind.model_fields)}"
    )


def new_world(kinds: Iterable[type[World]], today: date) -> World:
    """Create one World that is an instance of every subclass that the case's steps ask for."""
    wanted: list[type[World]] = list(dict.fromkeys([*kinds, World]))
    leaves = [k for k in wanted if not any(o is not k and issubclass(o, k) for o in wanted)]
    kind: Any = leaves[0]
    if len(leaves) > 1:
        kind = type("+".join(leaf.__name__ for leaf in leaves), tuple(leaves), {})
    world: World = kind.model_construct(today=today)
    return world
