"""The settings of a live suite's code hosts, in `forges.NAME`."""

import os
import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from trivet.config.base import Section, VariableName, matching
from trivet.errors import ConfigError
from trivet.support.text import did_you_mean

FORGES = ("gitea", "github", "gitlab")
_owner = matching(r"(?a)[\w.-]+(/[\w.-]+)*", "{text} is not the name of an organisation or group.")
# This message does not quote the value, since it may contain a password.
_url = matching(
    r"(https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?|\{[\w-]+\.url\})(/[^\s?#]*)?",
    "should be the root of the API, such as 'https://api.github.com', with no user or query.",
)


def check_forge(text: str) -> str:
    if (name := text.strip().lower()) not in FORGES:
        raise ValueError(f"unknown code host {text!r}. {did_you_mean(text, FORGES)}")
    return name


ForgeName = Annotated[str, AfterValidator(check_forge)]


class ForgeSettings(Section):
    owner: Annotated[str, AfterValidator(_owner)] = Field(
        description="The organisation, or GitLab group, that has the repositories."
    )
    url: Annotated[str, AfterValidator(_url)] | None = Field(
        None, description="The root of its API. By default, the deployment is the code host."
    )
    token: VariableName | None = Field(
        None, description="The environment variable that holds the token for `url`."
    )
    role: str | None = Field(
        None, description="The role whose headers are sent instead. By default, the first role."
    )
    rate_limit_wait: float = Field(
        300, ge=0, le=86_400, description="Seconds that a request may wait for a rate limit."
    )

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        # No credentials go to a server unless the settings name both together.
        if self.token and not self.url:
            raise ValueError("'token' needs the 'url' of the API that may receive it.")
        if self.url and bool(self.token) == bool(self.role):
            raise ValueError("'url' needs exactly one of 'token' and 'role'.")
        return self

    def read_token(self, place: str) -> str:
        token = os.environ.get(self.token or "", "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            problem = "has a space or a character that no token has" if token else "is not set"
            raise ConfigError(f"{place}.token: the environment variable {self.token} {problem}.")
        return token
