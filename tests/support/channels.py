"""A page for each way to reach another origin, and a server that shows it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from support.waiting import wait_until
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.watched_context import WatchedContext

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
    "style sheet": {"html": "<link rel=stylesheet href='http://OTHER/x'>"},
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
    "xhr": script("x = new XMLHttpRequest(); x.open('GET', 'http://OTHER/x'); x.send()"),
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
    "service worker fetch": worker("navigator.serviceWorker.register", FETCH),
    "service worker websocket": worker("navigator.serviceWorker.register", SOCKET),
    "shared worker webtransport": worker("new SharedWorker", f"setInterval(() => {TRANSPORT}, 20)"),
    "service worker webtransport": worker("navigator.serviceWorker.register", TRANSPORT),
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


@contextmanager
def serving_channel(name, other_port):
    with ThreadingHTTPServer(("127.0.0.1", 0), ChannelPage) as server:
        text = json.dumps(CHANNELS[name]).replace("OTHER", "127.0.0.1:PORT")
        server.channel = json.loads(text.replace("PORT", str(other_port)))
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def ports_attempted(browser, site):
    """Visit the page under the guard, and return the ports of the attempts that it names."""
    attempts = []
    with WatchedContext.open(browser, OriginPolicy.of(site.url)) as watched:
        page, take = watched.context.new_page(), watched.guard.take
        if "closing" in site.channel:
            page.goto(site.url)
        else:
            page.goto(site.url, wait_until="commit")
            attempts = wait_until(take, "an attempt", pause=lambda: page.wait_for_timeout(5))
    return {attempt.origin.port for attempt in attempts + take()}
