"""Connects a driver to the code host that a live suite's settings name."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from trivet.config.base import expand
from trivet.errors import ConfigError
from trivet.support.connections import ssl_context
from trivet.support.text import did_you_mean

if TYPE_CHECKING:
    from trivet.forge.host import Forge
    from trivet.live.deployed_app import DeployedApp


@contextmanager
def connect_to_forge(app: DeployedApp) -> Iterator[Forge]:
    # Imported here, so that a suite with no code host loads none of this.
    import httpx

    from trivet.forge.client import Client
    from trivet.forge.host import driver_for
    from trivet.support.http_client import BrowserLikeTransport

    suite, deployment = app.plan.suite, app.deployment
    kind, settings = app.plan.require_forge()
    driver, place = driver_for(kind), f"{suite.heading} forges.{kind}"
    servers = {**deployment.services, "app": deployment.url}
    urls = {f"{name}.url": url.rstrip("/") for name, url in servers.items()}
    url = expand(settings.url or f"{{app.url}}/{driver.api_path}", urls)
    if url.startswith("{"):
        advice = did_you_mean(url[1 : url.index("}")], urls)
        raise ConfigError(f"{place}.url: this run has no such service. {advice}")
    if settings.token:
        headers = {"Authorization": f"Bearer {settings.read_token(place)}"}
    else:
        headers = app.credentials(settings.role or suite.default_role).headers
    is_unverified = suite.ignore_https_errors and url.startswith(
        tuple(f"{u}/" for u in urls.values())
    )
    verify = False if is_unverified else ssl_context()
    with httpx.Client(transport=BrowserLikeTransport(verify), trust_env=False, timeout=30) as http:
        yield driver(Client(http, url, headers, settings.rate_limit_wait), settings.owner)
