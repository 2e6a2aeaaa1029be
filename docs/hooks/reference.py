"""A MkDocs hook that generates the reference of settings, commands, pytest and the API."""

import inspect
import json
import re
from collections.abc import Iterator
from typing import Any

import public
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from trivet.config.application import AppSuite
from trivet.config.base import SuiteBase


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {"keys": _keys(), "commands": _commands(), "pytest": _pytest(), "api": _api()}
    for name, lines in pages.items():
        files.append(File.generated(config, f"reference/{name}.md", content="\n".join(lines)))


def _keys() -> Iterator[str]:
    yield "# Settings\n\nEach suite has a section `[tool.trivet.suites.NAME]` in `pyproject.toml`."
    sections: list[tuple[str, type[BaseModel], type[BaseModel] | None]] = [
        ("Every suite", SuiteBase, None),
        ("Fixed and live suites", AppSuite, SuiteBase),
        ('`kind = "fixed"`', public.TABLES["fixed"], AppSuite),
        ('`kind = "live"`', public.TABLES["live"], AppSuite),
        ('`kind = "docs"`', public.TABLES["docs"], SuiteBase),
        ("`[tool.trivet.stories]`", public.TABLES["stories"], None),
    ]
    for title, model, shown_above in sections:
        known = {"kind", *(dict(public.table_keys(shown_above)) if shown_above else ())}
        keys = [(key, info) for key, info in public.table_keys(model) if key not in known]
        yield f"\n## {title}"
        rows = ((f"`{key}`", _default(info), info.description or "") for key, info in keys)
        yield from public.markdown_table(["Setting", "Default", "Meaning"], rows)


def _default(info: FieldInfo) -> str:
    if info.is_required():
        return "required"
    if info.default_factory or info.default in (None, "", (), {}):
        return ""
    return f"`{json.dumps(to_jsonable_python(info.default))}`"


def _commands() -> Iterator[str]:
    yield "# Commands\n"
    yield "A command exits with 0 if it found no errors, 1 if it did, and 2 if it could not run."
    for name, command in public.commands():
        context = command.context_class(command, info_name=name, terminal_width=88)
        yield f"\n## {name}\n\n```text\n{command.get_help(context)}\n```"


def _pytest() -> Iterator[str]:
    found = public.in_pytest()
    yield "# Fixtures, markers and flags\n"
    yield "Trivet adds these to pytest. Those of pytest-playwright also work as usual in a suite."
    sections = {"Fixture": found.fixtures, "Marker": found.markers, "Flag": found.flags}
    for title, meanings in sections.items():
        yield f"\n## {title}s"
        rows = ((f"`{name}`", text[:1].upper() + text[1:]) for name, text in meanings.items())
        yield from public.markdown_table([title, "Meaning"], rows)


def _api() -> Iterator[str]:
    yield "# Python API\n\nEverything here is imported from `trivet`. Other modules are private."
    for name, value in public.exports().items():
        yield f"\n## {name}\n"
        yield from _described(name, value)
        for member_name, member in public.members(value).items():
            yield from _described(f"{name}.{member_name}", member)


def _described(name: str, value: Any) -> Iterator[str]:
    if public.is_called_by_users(name, value):
        yield f"```python\n{name}{_as_written(inspect.signature(value))}\n```\n"
    elif isinstance(value, property):
        yield f"```python\n{name}\n```\n"
    yield f"{inspect.cleandoc(value.__doc__ or '')}\n"


def _as_written(signature: inspect.Signature) -> str:
    text = re.sub(r"(: |-> )'([^']*)'", r"\1\2", str(signature))
    text = re.sub(r"<function (\w+) at \w+>", r"\1", text)
    text = re.sub(r"<object object at \w+>", "...", text)
    return re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Z])|(?<=\()self(?:, )?|~", "", text)
