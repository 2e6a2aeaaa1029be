"""The result that every check returns."""

from typing import Annotated, Any, NewType

from pydantic import BaseModel, Field, WithJsonSchema, field_validator, model_validator

from trivet.findings.codes import Code, Severity
from trivet.support.text import printable

StoredCode = NewType("StoredCode", str)
"""A code that was read from a report, which a later release may have written. Because this is not
plain `str`, a check that makes up a code instead of using `Code` fails type checking."""


class Source(BaseModel, frozen=True):
    """A file, and a line of it counted from 1."""

    file: str
    line: int


class Finding(
    BaseModel, frozen=True, use_enum_values=True, ser_json_bytes="base64", val_json_bytes="base64"
):
    """One problem: its stable code, where it was found, what is wrong, and how to fix it."""

    code: Annotated[Code | StoredCode, WithJsonSchema({"type": "string"})]
    severity: Severity = "error"
    pages: tuple[str, ...] = ()
    source: Source | None = None
    message: str
    hint: str = ""
    subject: str = ""
    """What the finding is about, in words that survive edits: a URL, an element, a diagram.
    A finding that has none can never be listed as known."""
    cause: str = ""
    """Findings with the same code, severity and cause are merged into one."""
    excerpt: str = ""
    """The text of the source line."""
    repeat: str = ""
    """The command that reproduces the finding."""
    picture: bytes | None = None
    """Of the place itself. Otherwise, the screenshot of its first page stands for it."""
    locator: str = ""
    """How `find_place.js` finds that place in its first page: one way a line, the best first."""
    count: int = 1
    """How many findings were merged into this one."""
    similar: tuple[str, ...] = ()
    """Some of their messages, where those differ from this one's."""
    includes: tuple["Finding", ...] = Field(default=(), exclude=True)
    """The errors that its message names too. Once it is known, each is judged by itself."""
    suite: str = ""
    """In a pytest run's report, the docs suite whose scan found it."""

    @field_validator("message", "hint", "subject", "cause", "locator")
    @classmethod
    def _encodable(cls, text: str) -> str:
        """Escape lone surrogates, which JavaScript leaves when it cuts an emoji in half."""
        return text.encode(errors="backslashreplace").decode()

    @model_validator(mode="before")
    @classmethod
    def _defaults_from_the_registry(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("code"), Code):
            code = fields["code"]
            return {"severity": code.severity, **fields, "hint": fields.get("hint") or code.fix}
        return fields

    def __str__(self) -> str:
        text = f"{self.code} {self.message}"
        if self.source:
            text = f"{self.source.file}:{self.source.line}: {text}"
        elif self.pages:
            text = f"{', '.join(self.pages)}: {text}"
        if self.hint:
            text += f"\n  help: {self.hint}"
        return printable(text)
