"""Writes and reads stamps: the text on a slot that identifies its lease and its expiry time."""

import re
import secrets
from datetime import UTC, datetime

_STAMP = re.compile(r"trivet-lease/1 pool=(?P<pool>\S+) expires=(?P<expires>\S+) token=\w+")
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"


def new_stamp(pool: str, expires: float) -> str:
    """Return a stamp that no other lease has."""
    moment = datetime.fromtimestamp(expires, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return f"trivet-lease/1 pool={pool} expires={moment} token={secrets.token_hex(8)}"


def has_expired(stamp: str | None, pool: str, now: float) -> bool:
    """Whether `stamp` belongs to this pool and has expired. Any other text never expires."""
    parts = _STAMP.fullmatch(stamp or "")
    if parts is None or parts["pool"] != pool:
        return False
    try:
        return datetime.strptime(parts["expires"], _TIME_FORMAT).timestamp() < now
    except ValueError:
        return False
