"""What Fleet says about input that it cannot use."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

# What a person fills in. Only programs send the other fields.
_FORM_FIELDS = {
    "by": ("Enter", "your name"),
    "reason": ("Choose", "a reason"),
    "note": ("Enter", "the note"),
}


def refusal_for(error: ErrorDetails) -> str:
    field = str(error["loc"][-1])
    if field not in _FORM_FIELDS:
        return f"{field}: {error['msg']}"
    verb, noun = _FORM_FIELDS[field]
    if error["type"] == "string_too_long":
        return f"Shorten {noun} to {error['ctx']['max_length']} characters or fewer."
    return f"{verb} {noun}."


class BadInput(Exception):
    """A contract or a trace export that cannot be read. Its source becomes unhealthy."""

    @classmethod
    def explaining(cls, what: str, error: ValidationError) -> "BadInput":
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        return cls(": ".join(part for part in (f"Not {what}", place, first["msg"]) if part))
