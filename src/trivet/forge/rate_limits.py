"""Decides whether a response asks for a pause, and for how long."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

_UNSTATED_PAUSE = 60
"""What GitHub asks for when a response names no time. It doubles on each further refusal."""


def seconds_to_wait(response: httpx.Response, earlier_refusals: int = 0) -> float | None:
    """Return the pause before the request may be sent again, or None if it may not be."""
    status, headers = response.status_code, response.headers
    # After a 503, the server may have carried out a request that changes something.
    if status not in (403, 429) and (status, response.request.method) != (503, "GET"):
        return None
    # Times are on the server's clock, which may not agree with ours.
    now = _timestamp(headers.get("Date", "")) or time.time()
    retry_after = headers.get("Retry-After", "")
    if retry_after.isdecimal():
        return float(retry_after)
    if moment := _timestamp(retry_after):
        return max(0, moment - now)
    for prefix in ("X-RateLimit", "RateLimit"):  # GitHub's, GitLab's
        reset = headers.get(f"{prefix}-Reset", "")
        if headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
            return max(0, float(reset) - now) + 1  # both times are rounded down
    if status == 429 or (status == 403 and "rate limit" in response.text.lower()):
        return _UNSTATED_PAUSE * 2.0**earlier_refusals
    return None


def _timestamp(http_date: str) -> float | None:
    with suppress(ValueError):
        return parsedate_to_datetime(http_date).timestamp()
    return None
