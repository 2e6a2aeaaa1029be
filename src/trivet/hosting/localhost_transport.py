"""Lets an httpx client reach `app.localhost`, as a browser can, whatever the system's resolver."""

import httpx

from trivet.origins import Origin


class LocalhostTransport(httpx.HTTPTransport):
    """Connects to loopback. The Host header, the cookies and the certificate keep the name."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = Origin.of(str(request.url))
        if origin and (host := origin.socket_address[0]) != origin.host:
            request = httpx.Request(
                request.method,
                request.url.copy_with(host=host),
                headers=request.headers,
                stream=request.stream,
                extensions={"sni_hostname": origin.host, **request.extensions},
            )
        return super().handle_request(request)
