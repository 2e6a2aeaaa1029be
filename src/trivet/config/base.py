"""What all the settings share: validators, placeholders, and the keys of every kind of suite."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from trivet.config.timeouts import Timeouts
from trivet.dependencies.cdn_urls import package_file_at
from trivet.errors import ConfigError
from trivet.support import shell
from trivet.support.origins import OriginPattern
from trivet.support.text import did_you_mean, differs_slightly, printable

GUARDABLE_ENGINES = ("chromium", "firefox")
PLACEHOLDERS = ("port", "run_id", "workdir")
# `${HOME}` belongs to the shell.
_PLACEHOLDER = r"(?<!\$)\{(?P<name>[\w.-]+)\}"
_SHELL_TOKEN = re.compile(rf"""{_PLACEHOLDER}|(?P<backslash>\\+)|(?P<quote>['"])""")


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
    url = url.strip()
    if not package_file_at(url):
        raise ValueError(
            f"{url!r} is not known to be a file of an npm package. Write the whole URL of a file "
            "on unpkg, jsDelivr or cdnjs, such as 'https://unpkg.com/htmx.org@2/dist/htmx.js'. "
            "For a file that the CDN bundles, or any other, add its origin to `allow`."
        )
    return url


def _engines(value: object) -> object:
    if isinstance(value, bool):
        return value
    if not isinstance(value, list | tuple) or not value:
        raise ValueError(f'should be true, false or a list such as ["chromium"], not {value!r}.')
    names = [str(name).strip().lower() for name in value]
    for name in names:
        if name not in GUARDABLE_ENGINES:
            raise ValueError(f"{name!r} cannot be guarded. {did_you_mean(name, GUARDABLE_ENGINES)}")
    return names


def _seconds(value: float) -> float:
    if not 0 < value < 1000:  # Playwright's own time-outs are in milliseconds
        raise ValueError(f"should be in seconds, above 0 and below 1000, not {value:g}.")
    return value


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
Seconds = Annotated[float, AfterValidator(_seconds)]
VariableName = Annotated[str, AfterValidator(_variable_name)]


class Section(BaseModel):
    """A section of `pyproject.toml`, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        for key in section:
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
    guard: Annotated[bool | tuple[str, ...], BeforeValidator(_engines)] = Field(
        True,
        description="The engines that the network guard holds: `true` for all, a list such as "
        '`["chromium", "firefox"]`, or `false`. The summary counts the unguarded tests.',
    )
    console_errors: Literal["warning", "error"] = Field(
        "warning", description="The severity of a `console.error` that was given no exception."
    )
    allow_skips: bool = Field(False, description="Count skips and xfails instead of failing them.")
    action_timeout: Seconds | None = Field(
        None, description="Seconds for an action such as `click`. Playwright's default is 30."
    )
    navigation_timeout: Seconds | None = Field(
        None, description="Seconds for a navigation. By default, the same as for an action."
    )
    expect_timeout: Seconds | None = Field(
        None, description="Seconds for which `expect` retries. Playwright's default is 5."
    )
    secrets: tuple[VariableName, ...] = Field(
        (), description="Environment variables whose values must appear in no output."
    )

    _name: str = PrivateAttr("")
    _root: Path = PrivateAttr(Path())

    def model_post_init(self, context: Any) -> None:
        if context:
            self._name = context["name"]
            self._root = context["root"]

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

    def guards(self, engine: str) -> bool:
        if isinstance(self.guard, bool):
            return self.guard
        return engine in self.guard

    @property
    def timeouts(self) -> Timeouts:
        return Timeouts.of(self.action_timeout, self.navigation_timeout, self.expect_timeout)

    def secret_values(self) -> list[str]:
        """A misspelt name would leave its secret unprotected, so it stops the run."""
        for name in self.secrets:
            if name in os.environ:
                continue
            for other in sorted(os.environ.keys() - set(self.secrets)):
                if os.environ[other] and differs_slightly(name, other):
                    raise ConfigError(
                        f"{self.heading} secrets: {name} is not set, but {other} is. Correct the "
                        f"name. If it is right, list {other} too, or set {name} to an empty value."
                    )
        return [os.environ[name] for name in self.secrets if name in os.environ]

    @property
    def heading(self) -> str:
        return f"[tool.trivet.suites.{self.name}]"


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


def check_placeholders(text: str, known: Collection[str] = PLACEHOLDERS) -> None:
    """Refuse a misspelt placeholder. Other braces, as in `awk '{print}'`, are the user's own."""
    for name in re.findall(_PLACEHOLDER, text):
        if name not in known and get_close_matches(name.lower(), known, cutoff=0.7):
            raise ValueError(f"unknown placeholder {{{name}}}. {did_you_mean(name, known)}")


def expand(text: str, values: Mapping[str, str]) -> str:
    return re.sub(_PLACEHOLDER, lambda match: values.get(match["name"], match[0]), text)


def expand_command(command: str, values: Mapping[str, str]) -> str:
    """Expand a shell command, quoting each value whether or not the user put quotes around it."""
    open_quote = ""
    escaped_at = -1

    def replace(match: re.Match[str]) -> str:
        nonlocal open_quote, escaped_at
        if match["name"] in values:
            return shell.quote_inside(values[match["name"]], open_quote)
        if shell.IS_CMD and match[0] == "'":  # only `sh` takes it for a quote
            return match[0]
        if match["backslash"] and len(match[0]) % 2 and open_quote != "'":
            escaped_at = match.end()
        elif match["quote"] and match.start() != escaped_at and open_quote in ("", match[0]):
            open_quote = "" if open_quote else match[0]
        return match[0]

    return _SHELL_TOKEN.sub(replace, command)
