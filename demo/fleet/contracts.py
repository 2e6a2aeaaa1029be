"""Contract files: one revision of one service, in YAML."""

from datetime import date
from functools import lru_cache

import yaml
from pydantic import BaseModel, Field, ValidationError

from fleet.errors import BadInput
from fleet.inputs import Name


class Documentation(BaseModel, extra="forbid"):
    text: str
    diagram: str  # Mermaid source


class Contract(BaseModel, extra="forbid"):
    name: Name
    version: str = Field(pattern=r"^[0-9]{1,9}(\.[0-9]{1,9}){0,3}$")
    owner: str = "Unowned"
    summary: str = ""
    released: date | None = None
    dependencies: list[Name] = []
    documentation: Documentation | None = None

    @property
    def version_order(self) -> tuple[int, ...]:
        return tuple(map(int, self.version.split(".")))


@lru_cache(maxsize=1024)  # every snapshot reads the same files again
def parse_contract(text: str) -> Contract:
    try:
        # BaseLoader keeps every value as text, so that version 1.10 is not the number 1.1.
        return Contract.model_validate(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"Not YAML: {error}") from error
    except ValidationError as error:
        raise BadInput.explaining("a contract", error) from error
