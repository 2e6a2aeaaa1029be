"""The settings that every kind of suite has, and the validators that the other models share."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from trivet.dependencies.cdn_urls import package_file_at
from trivet.origins import OriginPattern
from trivet.text import did_you_mean


def matching(pattern: str, message: str) -> Callable[[str], str]:
    """Return a validator that requires `pattern`. In `message`, `{text}` is the rejected value."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(message.format(text=repr(text)))
        return text

    return check


def _origin_pattern(text: str) -> str:
    OriginPattern.parse(text)
    return text


def _package_url(url: str) -> str:
    if not package_file_at(url := url.strip()):
        raise ValueError(
            f"{url!r} is not known to be a file of an npm package. Write the whole URL of a file "
            "on unpkg, jsDelivr or cdnjs, such as 'https://unpkg.com/htmx.org@2/dist/htmx.js'. "
            "For a file that the CDN bundles, or any other, add its origin to `allow`."
        )
    return url


check_reference = matching(
    r"\w+(\.\w+)*:\w+(\.\w+)*", "write {text} as 'module:name', such as 'tests.live.support:name'."
)
_name = matching(r"(?a)[\w-]+", "{text} is not a name: use letters, digits, '-' and '_'.")
# This message does not quote the value, since it may be the secret itself.
_variable_name = matching(
    r"(?!\d)\w+", "should be the name of an environment variable, such as 'API_TOKEN'."
)
Reference = Annotated[str, AfterValidator(check_reference)]
Name = Annotated[str, AfterValidator(_name)]
OriginText = Annotated[str, AfterValidator(_origin_pattern)]
PackageUrl = Annotated[str, AfterValidator(_package_url)]
VariableName = Annotated[str, AfterValidator(_variable_name)]


class Section(BaseModel):
    """A section of `pyproject.toml`, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, section: Any) -> Any:
        for key in section if isinstance(section, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {did_you_mean(key, cls.model_fields)}")
        return section


class SuiteBase(Section):
    tests: str = Field(description="The folder of the suite's tests.")
    allow: tuple[OriginText, ...] = Field((), description="Other origins that pages may reach.")
    block: tuple[OriginText, ...] = Field(
        (), description="Origins whose requests are aborted without failing a test."
    )
    stand_in: tuple[PackageUrl, ...] = Field(
        (), description="URLs of npm files on a CDN, which are served from the package cache."
    )
    known: str | None = Field(
        None, min_length=1, description="The file of known findings, which fail nothing."
    )
    build_inputs: tuple[str, ...] | None = Field(
        None, description="Paths or globs of the files whose change makes a held server stale."
    )
    guard: bool = Field(True, description="`false` turns off the network guard, with a notice.")
    allow_skips: bool = Field(False, description="Count skips and xfails instead of failing them.")
    secrets: tuple[VariableName, ...] = Field(
        (), description="Environment variables whose values must appear in no output."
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

    def secret_values(self) -> list[str]:
        return [os.environ[name] for name in self.secrets if name in os.environ]

    @property
    def heading(self) -> str:
        return f"[tool.trivet.suites.{self.name}]"
