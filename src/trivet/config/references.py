"""Settings that name Python code, and names that other settings refer to."""

import re
from typing import Annotated

from pydantic import AfterValidator


def check_reference(text: str) -> str:
    if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", text):
        raise ValueError(f"write {text!r} as 'module:name', such as 'tests.live.support:name'.")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise ValueError(f"{text!r} is not a name: use letters, digits, '-' and '_'.")
    return text


Reference = Annotated[str, AfterValidator(check_reference)]
Name = Annotated[str, AfterValidator(_name)]
