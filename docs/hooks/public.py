"""Trivet's public surface, read from the code, for the reference and for the committed record."""

import html
import inspect
import io
import re
import tempfile
import typing
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

import trivet
from trivet.cli import app
from trivet.config.project import KINDS
from trivet.config.stories import StoriesSettings
from trivet.plugin import _MARKERS

TABLES: dict[str, type[BaseModel]] = {**KINDS, "stories": StoriesSettings}
_LISTED_FIXTURE = re.compile(
    r"(?m)^([a-z]\w*) .*trivet/plugin/[\w/]+\.py:\d+\n((?:(?:    .*)?\n)*)"
)


def exports() -> dict[str, Any]:
    return {name: getattr(trivet, name) for name in dir(trivet)}


def is_called_by_users(name: str, value: object) -> bool:
    """Trivet makes the instances of its other classes, so their constructors are private."""
    return inspect.isfunction(value) or name in ("Accepted", "Fact", "Slot")


def members(owner: object) -> dict[str, Any]:
    """The methods and properties that a class of Trivet's defines for users."""
    own = vars(owner).items() if inspect.isclass(owner) else ()
    return {
        name: member
        for name, member in own
        if not name.startswith(("_", "model_"))
        and (inspect.isfunction(member) or isinstance(member, property))
    }


def commands(command: Any = None, name: str = "trivet") -> Iterator[tuple[str, Any]]:
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def table_keys(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for name, info in model.model_fields.items():
        yield prefix + name, info
        for step, inner in _tables_in(info.annotation):
            yield from table_keys(inner, f"{prefix}{name}.{step}")


def _tables_in(annotation: Any, step: str = "") -> Iterator[tuple[str, type[BaseModel]]]:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield step, annotation
    for part in typing.get_args(annotation):
        yield from _tables_in(
            part, f"{step}NAME." if typing.get_origin(annotation) is dict else step
        )


@dataclass(eq=False)
class InPytest:
    """What a real pytest run, in a project with a suite of each kind, gets from Trivet."""

    fixtures: dict[str, str] = field(default_factory=dict)
    markers: dict[str, str] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.markers = dict(sorted(marker.partition(": ")[::2] for marker in _MARKERS))
        for option in session.config._parser.getgroup("trivet").options:
            usage = " ".join(filter(None, [option.names()[0], option.attrs().get("metavar")]))
            self.flags[usage] = option.attrs()["help"]


def in_pytest() -> InPytest:
    found = InPytest()
    with tempfile.TemporaryDirectory() as project, redirect_stdout(io.StringIO()) as output:
        table = "[tool.pytest.ini_options]\n"
        for kind in ("fixed", "live"):
            Path(project, kind).mkdir()
            table += f"[tool.trivet.suites.{kind}]\nkind='{kind}'\ntests='{kind}'\nserve='.'\n"
        Path(project, "pyproject.toml").write_text(table)
        plugins = ["-pxdist", "-pplaywright", "-pbase_url", "-ptrivet"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
            pytest.main([project, "--fixtures", "--verbose", "--color=no", *plugins], [found])
    found.fixtures = dict(sorted(_LISTED_FIXTURE.findall(output.getvalue())))
    if not found.fixtures:
        raise RuntimeError(output.getvalue())
    return found


def as_markdown(text: str) -> str:
    """Outside backticks, `<`, `[` and `|` are only text, and a flag becomes code."""
    parts = re.split(r"((?<!`)`[^`]+`)", text)
    parts[::2] = map(_as_prose, parts[::2])
    return "".join(parts)


def _as_prose(text: str) -> str:
    escaped = re.sub(r"[\[|*`]", r"\\\g<0>", html.escape(text, quote=False))
    return re.sub(r"(?<!\S)--[a-z][a-z-]*", r"`\g<0>`", escaped)  # or a line may end after `--`
