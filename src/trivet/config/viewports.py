"""The named window sizes that the `matrix` marker runs a test at."""

from pydantic import Field

from trivet.config.base import Table


class Viewport(Table):
    width: int = Field(gt=0, le=10_000, description="The window's width in CSS pixels.")
    height: int = Field(gt=0, le=10_000, description="The window's height in CSS pixels.")


BUILT_IN = {
    "phone": Viewport(width=375, height=812),
    "tablet": Viewport(width=768, height=1024),
    "desktop": Viewport(width=1280, height=720),
}
