"""Imports the functions and classes that the settings name, and passes them arguments by name."""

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
from trivet.support.text import did_you_mean, printable

_BY_TYPE = {"Gate": "gate", "Api": "api", "Client": "api", "Surface": "surface", "Page": "page"}
_SYNONYMS = {"client": "api"}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class UserCode:
    """The function or class that a `module:name` setting refers to."""

    target: Callable[..., Any]
    setting: str
    """The setting's name in messages, such as `[tool.trivet.suites.live] discover`."""
    root: Path

    @classmethod
    def load(cls, reference: str, setting: str, root: Path, base: type | None = None) -> Self:
        """Import `reference` from `root`. With `base`, it must be a concrete subclass of that."""
        if str(root) not in sys.path:
            sys.path.insert(0, str(root))
        try:
            target = pkgutil.resolve_name(reference)
        except Exception as error:
            reason = f"cannot import {reference} from {root}: {_describe(error, root)}"
            raise ConfigError(f"{setting}: {reason}") from None
        subject = f"{setting}: {reference}"
        if base and not (inspect.isclass(target) and issubclass(target, base)):
            raise ConfigError(f"{subject} is not a subclass of trivet.{base.__name__}.")
        missing = sorted(getattr(target, "__abstractmethods__", ()))
        if missing:
            raise ConfigError(f"{subject} must define {', '.join(missing)}.")
        if not callable(target) or inspect.iscoroutinefunction(target):
            raise ConfigError(f"{subject} is not a plain, synchronous function.")
        return cls(target, setting, root)

    def wants(self, offered: Collection[str], fallback: str | None = None) -> dict[str, str]:
        """Return, for each parameter, the name of the offered value that it receives.

        Parameters match by name, then by annotation. A sole unmatched parameter gets `fallback`.
        """
        declared = inspect.signature(self.target).parameters.values()
        parameters = [each for each in declared if each.kind not in _VARIADIC]
        wanted = {}
        for each in parameters:
            annotation = getattr(each.annotation, "__name__", str(each.annotation))
            by_annotation = _BY_TYPE.get(annotation.rpartition(".")[2])
            names = (each.name, _SYNONYMS.get(each.name), by_annotation)
            name = next((name for name in names if name in offered), None)
            if name:
                wanted[each.name] = name
            elif each.default is not each.empty:
                continue
            elif fallback and len(parameters) == 1:
                wanted[each.name] = fallback
            else:
                advice = did_you_mean(each.name, offered)
                raise ConfigError(f"{self.setting}: unknown parameter '{each.name}'. {advice}")
        return wanted

    def call(self, offered: Mapping[str, object], fallback: str | None = None) -> Any:
        """Call the target with the offered values that its parameters ask for."""
        arguments = {each: offered[name] for each, name in self.wants(offered, fallback).items()}
        with self.explaining_errors():
            return self.target(**arguments)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn an exception into a message that names the setting and the user's own line."""
        try:
            yield
        except TrivetError:
            raise
        except Exception as error:
            raise SetupError(f"{self.setting} raised {_describe(error, self.root)}") from None


def _describe(error: Exception, root: Path) -> str:
    lines = [f"{type(error).__name__}: {error}"]
    for frame in traceback.extract_tb(error.__traceback__):
        file = Path(frame.filename)
        if "site-packages" not in file.parts and not file.is_relative_to(Path(__file__).parents[1]):
            with suppress(ValueError):
                lines.append(f"  {file.relative_to(root)}:{frame.lineno}: {frame.line}")
    return printable("\n".join(lines))
