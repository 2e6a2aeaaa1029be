"""A fixed suite's `screenshots` table."""

from pydantic import Field

from trivet.config.base import Table


class ScreenshotsTable(Table):
    folder: str = Field("screenshots", description="Where baselines lie, in the suite's folder.")
    failures: str = Field(
        "reports/screenshots",
        description="Where a failure's images are kept, from the folder of `pyproject.toml`.",
    )
    tolerance: float = Field(
        0, ge=0, lt=1, description="The share of pixels that may differ: 0.001 is one in 1,000."
    )
    threshold: int = Field(
        4, ge=0, lt=255, description="How far, of 255, a colour channel may move in an equal pixel."
    )
    leave_out_new_builds: bool = Field(
        False,
        description="On a platform or browser build that has no baselines, leave the comparisons "
        "out and count them in the summary, instead of failing.",
    )
