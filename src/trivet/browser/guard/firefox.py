"""Launches a Firefox that the network guard can hold, and proves that it does."""

import threading
from collections.abc import Callable
from contextlib import suppress
from socketserver import BaseRequestHandler, TCPServer
from typing import Any

from playwright.sync_api import Browser, Error

from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.guard.proxy import Proxy
from trivet.browser.watched_context import WatchedContext

_PREFERENCES = {
    # Firefox would go around the proxy to a loopback address, and after the proxy has failed.
    "network.proxy.allow_hijacking_localhost": True,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    # These send UDP, which no HTTP proxy carries.
    "media.peerconnection.ice.proxy_only": True,
    "network.webtransport.enabled": False,
    "network.http.http3.enable": False,
    # These reach another origin before any request does.
    "network.dns.disablePrefetch": True,
    "network.predictor.enabled": False,
    "network.http.speculative-parallel-limit": 0,
}


def launch_guardable(launcher: Callable[..., Browser], **options: Any) -> Browser:
    """What belongs to no context, such as Firefox's own updates, goes to a proxy that drops it."""
    dead_end = Proxy(OriginPolicy(()))
    options["proxy"] = {"server": dead_end.url}
    options["firefox_user_prefs"] = {**(options.get("firefox_user_prefs") or {}), **_PREFERENCES}
    try:
        browser = launcher(**options)
    except BaseException:
        dead_end.close()
        raise
    browser.on("disconnected", lambda _: dead_end.close())
    return browser


def stops_a_request(browser: Browser) -> bool:
    """Send a guarded page to a server of our own, since builds of Firefox differ."""
    contacts = []

    class Witness(BaseRequestHandler):
        def handle(self) -> None:
            contacts.append(self.client_address)

    with TCPServer(("127.0.0.1", 0), Witness) as server:
        port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with WatchedContext.open(browser, OriginPolicy(())) as watched:
                page = watched.context.new_page()
                with suppress(Error):
                    page.goto(f"http://127.0.0.1:{port}/")
        finally:
            server.shutdown()
    ports = {request.origin.port for request in watched.recorder.take().blocked}
    return port in ports and not contacts
