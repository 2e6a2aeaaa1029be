"""Each way to reach another origin works unguarded, and is stopped and named when guarded."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from playwright.sync_api import Error
from support.listener import Listener
from support.waiting import wait_until

from trivet.browser.guard.guard import Guard
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.launch import launch_with
from trivet.browser.watched_context import WatchedContext
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite
from trivet.support.connections import ProxyRules

FETCH = "fetch('http://OTHER/x', {mode: 'no-cors'})"
SOCKET = "new WebSocket('ws://OTHER/x')"
TRANSPORT = "new WebTransport('https://OTHER/x').ready.catch(() => {})"
OFFER = "pc.createDataChannel('x'); pc.createOffer().then(o => pc.setLocalDescription(o))"
STUN = "{iceServers: [{urls: 'stun:OTHER'}]}"
PEER = "candidate:1 1 udp 2122260223 127.0.0.1 PORT typ host"


def script(code):
    return {"html": f"<script>{code}</script>"}


def worker(start, code):
    return {**script(f"window.w = {start}('/worker.js')"), "worker": code}


def speculation(action, url):
    rules = json.dumps({action: [{"source": "list", "urls": [url]}]})
    return {"html": f"<script type=speculationrules>{rules}</script>"}


def answering(in_offer="", then=""):
    return script(f"""(async () => {{
        const caller = new RTCPeerConnection();
        caller.createDataChannel('x');
        const sdp = (await caller.createOffer()).sdp + '{in_offer}';
        window.pc = new RTCPeerConnection();
        await pc.setRemoteDescription({{type: 'offer', sdp}});
        await pc.setLocalDescription();
        {then}
    }})()""")


def on_closing(code):
    return {**script(f"addEventListener('pagehide', () => {code})"), "closing": True}


CHANNELS = {
    "image": {"html": "<img src='http://OTHER/x'>"},
    "https image": {"html": "<img src='https://OTHER/x'>"},
    "script": {"html": "<script async src='http://OTHER/x'></script>"},
    "css import": {"html": "<style>@import 'http://OTHER/x';</style>"},
    "video": {"html": "<video autoplay muted src='http://OTHER/x'></video>"},
    "object": {"html": "<object data='http://OTHER/x'></object>"},
    "worklet": script("new AudioContext().audioWorklet.addModule('http://OTHER/x')"),
    "frame": {"html": "<iframe src='http://OTHER/x'></iframe>"},
    "sandboxed frame": {
        "html": f'<iframe sandbox=allow-scripts srcdoc="<script>{FETCH}</script>"></iframe>'
    },
    "redirect": {"html": "<img src='/redirect?http://OTHER/x'>"},
    "refresh": {"html": "<meta http-equiv=refresh content='0;url=http://OTHER/x'>"},
    "form": {"html": "<form id=f method=post action='http://OTHER/x'><script>f.submit()</script>"},
    "ping": {"html": "<a id=a href=#a ping='http://OTHER/x'></a><script>a.click()</script>"},
    "prefetch": {"html": "<link rel=prefetch href='http://OTHER/x'>"},
    "speculative prefetch": speculation("prefetch", "http://OTHER/x"),
    "cross-site speculative prefetch": speculation("prefetch", "http://localhost:PORT/x"),
    "prerender": speculation("prerender", "http://OTHER/x"),
    "csp report": {"html": "<img src=/x>", "csp": "img-src 'none'; report-uri http://OTHER/x"},
    "fetch": script(FETCH),
    "event source": script("new EventSource('http://OTHER/x')"),
    "beacon": script("navigator.sendBeacon('http://OTHER/x')"),
    "popup": script("open('http://OTHER/x')"),
    "popup without opener": script("open('http://OTHER/x', '', 'noopener')"),
    "websocket": script(SOCKET),
    "webtransport": script(TRANSPORT),
    "stun": script(f"pc = new RTCPeerConnection({STUN}); {OFFER}"),
    "stun set later": script(f"pc = new RTCPeerConnection(); pc.setConfiguration({STUN}); {OFFER}"),
    "stun from a blank frame": {
        "html": "<iframe></iframe>"
        f"<script>pc = new frames[0].RTCPeerConnection({STUN}); {OFFER}</script>"
    },
    "turn over tcp": script(
        "pc = new RTCPeerConnection({iceServers: "
        f"[{{urls: 'turn:OTHER?transport=tcp', username: 'u', credential: 'c'}}]}}); {OFFER}"
    ),
    "peer in an offer": answering(in_offer=rf"a={PEER}\r\n"),
    "peer added later": answering(then=f"pc.addIceCandidate({{candidate: '{PEER}', sdpMid: '0'}})"),
    "worker fetch": worker("new Worker", FETCH),
    "worker websocket": worker("new Worker", SOCKET),
    "worker webtransport": worker("new Worker", TRANSPORT),
    "shared worker fetch": worker("new SharedWorker", FETCH),
    "shared worker websocket": worker("new SharedWorker", SOCKET),
    "shared worker webtransport": worker("new SharedWorker", f"setInterval(() => {TRANSPORT}, 20)"),
    "service worker webtransport": worker("navigator.serviceWorker.register", TRANSPORT),
    "service worker fetch": worker("navigator.serviceWorker.register", FETCH),
    "service worker websocket": worker("navigator.serviceWorker.register", SOCKET),
    "beacon on closing": on_closing("navigator.sendBeacon('http://OTHER/x')"),
    "fetch on closing": on_closing("fetch('http://OTHER/x', {keepalive: true, mode: 'no-cors'})"),
    "image on closing": on_closing("new Image().src = 'http://OTHER/x'"),
    "fetchLater": {**script("fetchLater('http://OTHER/x', {mode: 'no-cors'})"), "closing": True},
}


class ChannelPage(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        channel = self.server.channel
        self.send_response(302 if path == "/redirect" else 200)
        self.send_header("Location", unquote(query))
        self.send_header("Content-Type", "text/javascript" if ".js" in path else "text/html")
        self.send_header("Content-Security-Policy", channel.get("csp", "base-uri 'self'"))
        self.end_headers()
        body = {"/": channel["html"], "/worker.js": channel.get("worker", "")}.get(path, "")
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def other():
    with closing(Listener()) as listener:
        yield listener


@pytest.fixture(params=CHANNELS)
def site(request, other):
    with ThreadingHTTPServer(("127.0.0.1", 0), ChannelPage) as server:
        text = json.dumps(CHANNELS[request.param]).replace("OTHER", "127.0.0.1:PORT")
        server.channel = json.loads(text.replace("PORT", str(other.port)))
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def plain_chromium(playwright):
    def without_guard_flags(**options):
        return playwright.chromium.launch(**{**options, "args": []})

    with launch_with(without_guard_flags) as browser:
        yield browser


def test_unguarded_the_page_reaches_the_other_server(plain_chromium, site, other):
    context = plain_chromium.new_context()
    page = context.new_page()
    page.goto(site.url, wait_until="load" if "closing" in site.channel else "commit")
    if "closing" in site.channel:
        page.goto("about:blank")
    wait_until(other.was_reached, "contact", pause=lambda: page.wait_for_timeout(5))
    context.close()


def test_guarded_the_attempt_is_stopped_and_named(chromium, site, other):
    watched = WatchedContext.open(chromium, OriginPolicy.of(site.url))
    context, guard = watched.context, watched.guard
    page = context.new_page()
    attempts = []
    if "closing" in site.channel:
        page.goto(site.url)
    else:
        page.goto(site.url, wait_until="commit")
        attempts = wait_until(guard.take, "an attempt", pause=lambda: page.wait_for_timeout(5))
    context.close()

    assert {attempt.origin.port for attempt in attempts + guard.take()} == {other.port}
    assert not other.was_reached()


def test_a_hint_to_preconnect_is_an_attempt(chromium):
    """It has no control above, because an automated browser does not act on the hint."""
    with WatchedContext.open(chromium, OriginPolicy.of("http://127.0.0.1:8000")) as watched:
        page = watched.context.new_page()
        page.goto("data:text/html,<link rel=preconnect href=https://fonts.example.com>")

    assert [attempt.url for attempt in watched.guard.take()] == ["https://fonts.example.com/"]


def test_a_context_closes_although_its_page_is_changing_documents(chromium, tmp_path, monkeypatch):
    """Chromium may then drop the closing of the page, which once left the run waiting for ever."""
    monkeypatch.setattr("trivet.browser.guard.guard._CLOSE_SECONDS", 0.1)
    (tmp_path / "index.html").write_text("<title>home</title>")
    with serve(StaticSite(root=tmp_path)) as url:
        for _ in range(4):
            with WatchedContext.open(chromium, OriginPolicy.of(url)) as watched:
                page = watched.context.new_page()
                page.goto(url)
                with pytest.raises(Error, match="navigation"):
                    page.evaluate("location.reload(); new Promise(() => {})")

            assert page.is_closed()


@pytest.mark.parametrize(
    "send",
    [
        "new Image().src = url",
        "document.createElement('img').setAttribute('src', url)",
        "const request = new XMLHttpRequest(); request.open('POST', url); request.send()",
        "document.body.innerHTML = `<p><img src='${url}'>`",
    ],
)
def test_a_last_request_is_noticed_even_if_it_never_reaches_the_proxy(chromium, other, send):
    url = f"http://127.0.0.1:{other.port}/pixel"
    guard = Guard(OriginPolicy.of("http://127.0.0.1:8000"), ProxyRules())
    with closing(guard), chromium.new_context(offline=True) as context:
        guard.observe(context)
        page = context.new_page()
        page.evaluate(f"url => {{ {send} }}", f"{url}?early")
        page.evaluate(f"url => addEventListener('pagehide', () => {{ {send} }})", url)
        guard.close_page(page)

    assert [attempt.url for attempt in guard.take()] == [url]
