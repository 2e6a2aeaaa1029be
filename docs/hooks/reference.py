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
from trivet.plugin.short_flags import SHORT_FLAGS

_ABOUT_SETTINGS = """The settings are in `pyproject.toml`, where each suite has a section
`[tool.trivet.suites.NAME]`. Here and below, `NAME` stands for a name of your choice."""
_ABOUT_BASE_URL = """Run the one selected suite against a server that is already running. Trivet
then builds, starts and stops nothing. The flag comes from pytest-base-url."""


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {"keys": _keys(), "commands": _commands(), "pytest": _pytest(), "api": _api()}
    for name, lines in pages.items():
        files.append(File.generated(config, f"reference/{name}.md", content="\n".join(lines)))


def _entry(*names: str, text: str, level: str = "###") -> str:
    """A heading of nothing but code is what search.py takes for the definition of a name."""
    heading = ", ".join(f"`{name}`" for name in names)
    return f"\n{level} {heading}\n\n{_as_sentence(text)}\n"


def _as_sentence(text: str) -> str:
    return " ".join(public.as_markdown(text).split())


def _keys() -> Iterator[str]:
    yield "# Settings"
    yield _entry("[tool.trivet]", text=_ABOUT_SETTINGS, level="##")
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
        yield f"\n## {title}"
        if model is SuiteBase:
            yield _entry("kind", text='`"fixed"`, `"live"` or `"docs"`. Required.')
        for key, info in public.table_keys(model):
            if key not in known:
                yield _entry(key, text=f"{info.description or ''} {_default(info)}")


def _default(info: FieldInfo) -> str:
    if info.is_required():
        return "Required."
    if info.default_factory or info.default in (None, "", (), {}):
        return ""
    return f"Default: `{json.dumps(to_jsonable_python(info.default))}`."


def _commands() -> Iterator[str]:
    yield "# Commands\n"
    yield "A command exits with 0 if it found no errors, 1 if it did, and 2 if it could not run."
    for name, command in public.commands():
        context = command.context_class(command, info_name=name)
        about, _, example = command.help.partition("\n\nExample: ")
        yield _entry(name, text=about, level="##")
        usage = " ".join([name, *command.collect_usage_pieces(context)])
        yield f"Usage: `{usage}`. For example:\n\n```sh\n{example}\n```\n"
        for parameter in command.params:
            record = parameter.get_help_record(context)
            if not record:  # it is hidden
                continue
            text = re.sub(r"\[default: (.*)\]", r"Default: `\1`.", record[1])
            if parameter.param_type_name == "argument":
                yield f"`{parameter.name}`: {_as_sentence(text)}\n"
            else:
                yield _entry(*(f"{name} {one}" for one in record[0].split(" / ")), text=text)


def _pytest() -> Iterator[str]:
    found = public.in_pytest()
    yield "# Fixtures, markers and flags\n"
    yield "Trivet adds these to pytest. Those of pytest-playwright also work as usual in a suite."
    yield "\n## Fixtures"
    for name, text in found.fixtures.items():
        yield _entry(name, text=text)
    yield "\n## Markers"
    for usage, text in found.markers.items():
        yield _entry(f"pytest.mark.{usage}", text=_capitalised(text))
    yield "\n## Flags"
    yield _entry("--base-url URL", text=_ABOUT_BASE_URL)
    for usage, text in found.flags.items():
        short = usage.replace("--trivet-", "--")
        names = [usage, short] if short.split()[0] in SHORT_FLAGS else [usage]
        yield _entry(*names, text=_capitalised(text))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _api() -> Iterator[str]:
    yield "# Python API\n\nEverything here is imported from `trivet`. Other modules are private."
    for name, value in public.exports().items():
        yield from _described("##", name, value)
        for member_name, member in public.members(value).items():
            yield from _described("###", f"{name}.{member_name}", member)


def _described(level: str, name: str, value: Any) -> Iterator[str]:
    yield f"\n{level} `{name}`\n"
    if public.is_called_by_users(name, value):
        yield f"```python\n{name}{_as_written(inspect.signature(value))}\n```\n"
    yield f"{inspect.cleandoc(value.__doc__ or '')}\n"


def _as_written(signature: inspect.Signature) -> str:
    text = re.sub(r"(: |-> )'([^']*)'", r"\1\2", str(signature))
    text = re.sub(r"<function (\w+) at \w+>", r"\1", text)
    text = re.sub(r"<object object at \w+>", "...", text)
    return re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Z])|(?<=\()self(?:, )?|~", "", text)
