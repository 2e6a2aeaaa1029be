"""`pools.NAME`: server-side state that tests lease one slot at a time."""

from pydantic import Field

from trivet.config.base import Table
from trivet.config.references import Reference


class PoolTable(Table):
    slots: Reference = Field(description="`module:Class`, a subclass of `trivet.Pool`.")
    size: int = Field(4, ge=1, le=1000, description="How many slots: `NAME-1` and onwards.")
    wait: float = Field(120, ge=0, le=86_400, description="Seconds to wait for a free slot.")
    expires_after: float = Field(
        900, gt=0, le=31_536_000, description="Seconds after which any run may reclaim a slot."
    )
    group_size: int | None = Field(
        None, ge=1, description="How many slots share one resource. By default, all of them."
    )
    role: str | None = Field(None, description="Whose credentials its `api` has.")
