"""Importing the functions and classes that a table names, and calling them as pytest would."""

import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from trivet.errors import ConfigError, SetupError, TrivetError
from trivet.text import did_you_mean, printable

_BY_ANNOTATION = {
    "Gate": "gate",
    "Api": "api",
    "Client": "api",
    "Surface": "surface",
    "Page": "page",
}
_SYNONYMS = {"client": "api"}


@dataclass(frozen=True)
class UserCode:
    """What a `module:name` setting refers to."""

    target: Callable[..., Any]
    setting: str
    """How messages name it, such as `[tool.trivet.suites.live] discover`."""
    root: Path

    @classmethod
    def load(cls, reference: str, setting: str, root: Path, base: type | None = None) -> Self:
        """Import from the project's folder. With `base`, it must be a complete subclass of it."""
        if str(root) not in sys.path:
            sys.path.insert(0, str(root))
        try:
            target = pkgutil.resolve_name(reference)
        except Exception as error:
            reason = _account(error, root)
            raise ConfigError(
                f"{setting}: cannot import {reference} from {root}: {reason}"
            ) from None
        if base and not (inspect.isclass(target) and issubclass(target, base)):
            raise ConfigError(
                f"{setting}: {reference} is not a subclass of trivet.{base.__name__}."
            )
        if missing := sorted(getattr(target, "__abstractmethods__", ())):
            raise ConfigError(f"{setting}: {reference} must define {', '.join(missing)}.")
        if not callable(target) or inspect.iscoroutinefunction(target):
            raise ConfigError(f"{setting}: {reference} is not a plain, synchronous function.")
        return cls(target, setting, root)

    def wants(self, offered: Collection[str], lone: str | None = None) -> dict[str, str]:
        """For each parameter, the name of the offered value that it gets.

        A parameter goes by its name, else by its annotation; if it is the only one, it gets `lone`.
        """
        parameters = [
            each
            for each in inspect.signature(self.target).parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        wanted = {}
        for each in parameters:
            annotation = getattr(each.annotation, "__name__", str(each.annotation))
            by_annotation = _BY_ANNOTATION.get(annotation.rpartition(".")[2])
            names = (each.name, _SYNONYMS.get(each.name), by_annotation)
            if name := next((name for name in names if name in offered), None):
                wanted[each.name] = name
            elif each.default is not each.empty:
                continue
            elif lone and len(parameters) == 1:
                wanted[each.name] = lone
            else:
                advice = did_you_mean(each.name, offered)
                raise ConfigError(f"{self.setting}: unknown parameter '{each.name}'. {advice}")
        return wanted

    def call(self, offered: Mapping[str, object], lone: str | None = None) -> Any:
        """Call it with those of the offered values that it asks for."""
        arguments = {each: offered[name] for each, name in self.wants(offered, lone).items()}
        with self.blamed():
            return self.target(**arguments)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an exception into a message that names the setting and the user's own line."""
        try:
            yield
        except TrivetError:
            raise
        except Exception as error:
            raise SetupError(f"{self.setting} raised {_account(error, self.root)}") from None


def _account(error: Exception, root: Path) -> str:
    lines = [f"{type(error).__name__}: {error}"]
    for frame in traceback.extract_tb(error.__traceback__):
        file = Path(frame.filename)
        if "site-packages" not in file.parts and not file.is_relative_to(Path(__file__).parents[1]):
            with suppress(ValueError):
                lines.append(f"  {file.relative_to(root)}:{frame.lineno}: {frame.line}")
    return printable("\n".join(lines))
