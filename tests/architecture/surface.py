"""The public surface as lines that only a breaking change removes or alters.

`python -m tests.architecture.surface` adds new lines to the record, and never removes one.
"""

import dataclasses
import inspect
import json
import sys
from pathlib import Path

from docs.hooks import public
from trivet.findings import Code, Finding
from trivet.plugin.short_flags import SHORT_FLAGS
from trivet.report.json_report import as_json
from trivet.report.model import ExternalLink, Shard, StandIn, scan_result
from trivet.stories.evidence import json_schema
from trivet.stories.model import Listing

ROOT = Path(__file__).parents[2]
RECORD = Path(__file__).with_suffix(".txt")


def lines():
    return {*_api(), *_pytest(), *_commands(), *_keys(), *_codes(), *_formats()}


def _api():
    for name, value in public.exports().items():
        yield f"export {name}"
        if inspect.isclass(value) and issubclass(value, Exception):
            yield from (f"export {name} is a {base.__name__}" for base in value.__mro__[1:-2])
            continue
        yield from _parameters(name, value) if public.is_called_by_users(name, value) else ()
        if dataclasses.is_dataclass(value):
            fields = (field.name for field in dataclasses.fields(value))
            yield from (f"export {name}.{field}" for field in fields if field[0] != "_")
        for member_name, member in public.members(value).items():
            yield f"export {name}.{member_name}"
            yield from _parameters(f"{name}.{member_name}", member) if callable(member) else ()


def _parameters(name, function):
    parameters = inspect.signature(function).parameters.values()
    for place, parameter in enumerate(parameters):
        how = parameter.kind.description if parameter.kind > 1 else f"argument {place}"
        optional = "" if parameter.default is parameter.empty else ", optional"
        yield f"export {name}({parameter.name}): {how}{optional}"
    # So that a new argument which callers must give changes a line.
    required = [p.name for p in parameters if p.default is p.empty]
    yield f"export {name} requires ({', '.join(required)})"


def _pytest():
    found = public.in_pytest()
    yield from (f"fixture {name}" for name in found.fixtures)
    for usage in found.markers:
        name, _, arguments = usage.removesuffix(")").partition("(")
        yield from (f"marker {name}: {n} {word}" for n, word in enumerate(arguments.split(", ")))
    for usage in found.flags:
        yield f"flag pytest {usage}"
        if (short := usage.replace("--trivet-", "--")).split()[0] in SHORT_FLAGS:
            yield f"flag pytest {short}"


def _commands():
    for name, command in public.commands():
        yield f"command {name}"
        for parameter in command.params:
            yield from (f"flag {name} {word}" for word in parameter.opts + parameter.secondary_opts)


def _keys():
    for table, model in public.TABLES.items():
        for key, info in public.table_keys(model):
            yield f"key {table}: {key}" + (" (required)" if info.is_required() else "")


def _codes():
    return (f"code {code}" for code in Code)


def _formats():
    source = {"file": "a.md", "line": 1}
    finding = Finding(subject="/a.png", code="page-error", pages=["/"], source=source, message="")
    whole = scan_result([finding], checked=["/"])
    whole.mermaid = (StandIn(requested="11", version="11.0.0"),)
    whole.external_links = (ExternalLink(url="https://example.com/", pages=["/"]),)
    shard = whole.model_copy(update={"shard": Shard(index=1, count=2)})
    for name, result in {"report": whole, "shard": shard}.items():
        leaves = _leaves(json.loads(as_json(result)))
        yield from (f"json {name}{path}: {type(value).__name__}" for path, value in leaves)
    for name, schema in {"evidence": json_schema(), "catalog": Listing.model_json_schema()}.items():
        for path, value in _leaves(schema):
            if not path.endswith((".description", ".title")):
                yield f"schema {name}{path} = {value}"


def _leaves(node, path=""):
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, f"{path}.{key}")
    elif isinstance(node, list):
        for child in node:
            yield from _leaves(child, f"{path}[]")
    else:
        yield path, node


if __name__ == "__main__":
    if "--print" in sys.argv:
        print(*lines(), sep="\n")
    else:
        RECORD.write_text("\n".join(sorted(lines() | {*RECORD.read_text().splitlines()})) + "\n")
