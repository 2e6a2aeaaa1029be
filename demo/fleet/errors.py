"""What Fleet says about input that it cannot use."""

from pydantic import ValidationError


class BadInput(Exception):
    """A contract or a trace export that cannot be read. Its source becomes unhealthy."""

    @classmethod
    def explaining(cls, what: str, error: ValidationError) -> "BadInput":
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        return cls(": ".join(part for part in (f"Not {what}", place, first["msg"]) if part))
