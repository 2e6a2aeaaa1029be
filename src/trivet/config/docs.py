"""`kind = "docs"`: a strictly built documentation site."""

from typing import Literal

from pydantic import Field

from trivet.config.base import SuiteBase


class DocsSuite(SuiteBase):
    kind: Literal["docs"] = "docs"
    config: str | None = Field(None, description="The MkDocs configuration file.")
    declarations: str | None = Field(None, description="The file that declares the diagrams.")
    self_contained: bool = Field(False, description="Make cross-origin requests errors.")
