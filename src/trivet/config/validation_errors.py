"""Turns a pydantic error into one message: the file, the setting and what is wrong with it."""

import re
from collections.abc import Sequence

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from trivet.errors import ConfigError
from trivet.text import did_you_mean, printable


def as_config_error(
    error: ValidationError, file: object, within: Sequence[str] = ()
) -> ConfigError:
    """Describe the first error. `within` is the path of keys to the validated value in `file`."""
    first = error.errors()[0]
    key = ".".join(map(str, [*within, *first["loc"]]))
    return ConfigError(printable(f"{file}: {key}: {_reason(first)}"))


def _reason(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "value_error":
            return str(context["error"])
        case "missing":
            return "this key is required."
        case "literal_error" | "enum":
            valid = re.findall(r"'([^']*)'", context["expected"])
            return f"unknown value {error['input']!r}. {did_you_mean(str(error['input']), valid)}"
        case "tuple_type" | "list_type":
            return f"should be a list, such as [{error['input']!r}]."
        case "model_type" | "dict_type":
            return f"should be a table, not {error['input']!r}."
    return f"{error['msg'].removeprefix('Input ')}, not {error['input']!r}."
