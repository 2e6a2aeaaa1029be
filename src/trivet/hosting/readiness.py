"""Waiting until a server answers."""

import time
from collections.abc import Sequence

import httpx

from trivet.errors import SetupError
from trivet.hosting.processes import Process
from trivet.text import printable


def await_answer(url: str, timeout: float, processes: Sequence[Process] = ()) -> None:
    """Any status below 400 will do, and so will a request to sign in."""
    deadline = time.monotonic() + timeout
    # The question is whether it is up; the browser judges its certificate.
    with httpx.Client(verify=False, trust_env=False) as client:
        while True:
            if dead := [process for process in processes if process.has_died()]:
                raise SetupError(f"While {url} was awaited, {dead[0].describe()}")
            try:
                patience = max(0.5, deadline - time.monotonic())
                with client.stream("GET", url, timeout=patience) as answer:
                    if answer.status_code < 400 or answer.status_code in (401, 403):
                        return
                    last = f"HTTP {answer.status_code}"
            except httpx.InvalidURL as error:
                raise SetupError(f"{url} is not a URL: {error}") from None
            except httpx.HTTPError as error:
                last = printable(f"{type(error).__name__}: {error}")
            if time.monotonic() > deadline:
                headline = f"Waited {timeout:g} s for {url} to answer (last: {last})."
                raise SetupError("\n".join([headline, *(p.describe() for p in processes)]))
            time.sleep(0.05)
