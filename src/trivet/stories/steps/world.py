"""The state that the steps of one case share."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from trivet.support.text import did_you_mean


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
    joined = "+".join(kind.__name__ for kind in leaves)
    kind: Any = leaves[0] if len(leaves) == 1 else type(joined, tuple(leaves), {})
    world: World = kind.model_construct(today=today)
    return world
