"""The keys that every kind of suite has."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from trivet.config.origins import OriginPattern
from trivet.text import nearest


def _origin_pattern(text: str) -> str:
    OriginPattern.parse(text)
    return text


OriginText = Annotated[str, AfterValidator(_origin_pattern)]


class Table(BaseModel):
    """A TOML table that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {nearest(key, cls.model_fields)}")
        return table


class SuiteBase(Table):
    tests: str = Field(description="The folder of the suite's tests.")
    allow: tuple[OriginText, ...] = Field((), description="Other origins that pages may reach.")
    block: tuple[OriginText, ...] = Field(
        (), description="Origins whose requests are aborted without failing a test."
    )

    _name: str = PrivateAttr("")
    _root: Path = PrivateAttr(Path())

    def model_post_init(self, context: Any) -> None:
        if context:
            self._name, self._root = context["name"], context["root"]

    @property
    def name(self) -> str:
        return self._name

    @property
    def root(self) -> Path:
        """The folder of `pyproject.toml`, where commands run and relative paths start."""
        return self._root

    @property
    def folder(self) -> Path:
        return (self.root / self.tests).resolve()

    @property
    def heading(self) -> str:
        return f"[tool.trivet.suites.{self.name}]"
