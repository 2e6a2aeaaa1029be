"""Small pages for `faulty_server.py`, each with the findings that it must get.

A page that works after its `load` event sets `ready` to a promise.
"""

from typing import NamedTuple

BLOCKED = "http://ads.localhost:1"
OTHER = "http://other.localhost:1"


class Case(NamedTuple):
    html: str
    codes: tuple[str, ...] = ()
    says: str = ""
    script: str = ""
    """It is served at `app.js`, beside the page."""


def run(script):
    return f"<script>ready = (async () => {{ {script} }})()</script>"


def until_error(source):
    return run(f"await new Promise(end => {source}.onerror = end)")


def policy(text):
    return f'<meta http-equiv="Content-Security-Policy" content="{text}">'


APP = '<script src="app.js"></script>'
# Promises are reported as unhandled in a task of their own.
REJECTED = run("await new Promise(end => onunhandledrejection = () => setTimeout(end))")
ASSETS = {
    "script": ('<script src="URL"></script>', "a.js"),
    "module": ('<script type="module" src="URL"></script>', "a.js"),
    "style": ('<link rel="stylesheet" href="URL">', "a.css"),
    "image": ('<img src="URL">', "a.png"),
    "background": ('<p style="background: url(URL)">a', "a.png"),
    "font": (run("await new FontFace('f', 'url(URL)').load().catch(() => {})"), "a.woff2"),
    "video": ("<video id=v></video>" + until_error("(v.src = 'URL', v)"), "a.webm"),
    "frame": ('<iframe src="URL"></iframe>', "a"),
    "worker": (until_error("new Worker('URL')"), "a.js"),
    "shared-worker": (until_error("new SharedWorker('URL')"), "a.js"),
    "service-worker": (
        run("await navigator.serviceWorker.register('URL').catch(() => {})"),
        "a.js",
    ),
}
FAILED, UNUSABLE = "request-failed", "resource-unusable"
CASES = {}


def add_asset(kind, way, code):
    html, file = ASSETS[kind]
    url = f"/{way}/{kind}/{file}"
    CASES[f"{kind}-{way}"] = Case(html.replace("URL", url), (code,) if code else (), url)


for kind in ASSETS:
    add_asset(kind, "403", FAILED)
    add_asset(kind, "dropped", FAILED)
    if kind not in ("frame", "shared-worker"):
        add_asset(kind, "html", UNUSABLE)
for kind in ("image", "background", "font", "video"):
    add_asset(kind, "junk", UNUSABLE)
for kind in ("script", "style", "frame"):
    add_asset(kind, "cut", FAILED)
for kind in ("script", "image", "background"):
    add_asset(kind, "mislabelled", "")
add_asset("script", "loop", FAILED)
add_asset("style", "plain", UNUSABLE)
add_asset("image", "204", "")

REQUESTS = {
    "fetch": "await fetch('URL').catch(() => {})",
    "xhr": "x = new XMLHttpRequest(); x.open('POST', 'URL'); x.send();"
    "await new Promise(end => x.onloadend = end)",
    "socket": "await new Promise(end => new WebSocket('URL').onclose = end)",
}
WAYS = {"401": (), "404": ("missing-resource",), "405": (FAILED,), "dropped": (FAILED,)}
for kind, script in REQUESTS.items():
    for way, codes in (WAYS | {"503": ("server-error",)}).items():
        CASES[f"{kind}-{way}"] = Case(run(script.replace("URL", f"/{way}/a")), codes, f"/{way}/a")


def on_worker_error(action, *codes):
    listener = f"event => {{ {action}; end() }}"
    page = run(f"await new Promise(end => new Worker('app.js').onerror = {listener})")
    return Case(page, codes, "stock is not defined" if codes else "", "stock()")


def in_shared_worker(script, code, says):
    page = run("await new Promise(end => new SharedWorker('app.js').port.onmessage = end)")
    work = f"try {{ {script} }} finally {{ setTimeout(() => event.ports[0].postMessage(0)) }}"
    return Case(page, (code,) if code else (), says, f"onconnect = async (event) => {{ {work} }}")


def in_service_worker(script, code, says):
    page = run(
        "const worker = (await navigator.serviceWorker.register('app.js')).installing;"
        "await new Promise(end => worker.onstatechange = end)"
    )
    return Case(page, (code,) if code else (), says, script)


def logging_after(path, error):
    return run(f"await fetch('{path}').catch(() => {{}}); console.error({error})")


def silencing(handler, script):
    """`handler` stands for a listener that the page gives to both kinds of uncaught error."""
    listener = f"event => {{ setTimeout(end, 9); {handler} }}"
    return run(f"await new Promise(end => onerror = onunhandledrejection = {listener})") + (
        f"<script>{script}</script>"
    )


def in_worker_without_eval(script):
    return policy("script-src 'unsafe-inline' blob:") + run(
        f"const script = new Blob([`{script}; postMessage(0)`]);"
        "await new Promise(end => new Worker(URL.createObjectURL(script)).onmessage = end)"
    )


SILENCE = "event.preventDefault?.(); return true"
JUNK_BLOB = "<img id=i>" + until_error("(i.src = URL.createObjectURL(new Blob(['junk'])), i)")
THROWN, LOGGED, CSP = ("page-error",), ("logged-exception",), ("csp-violation",)
CASES |= {
    "integrity": Case(
        f'<script src="app.js" integrity="sha256-{"A" * 43}="></script>', (UNUSABLE,), "hash", "1"
    ),
    "redirected-image": Case('<img src="/redirect?/404/b.png">', ("missing-resource",), "/b.png"),
    "missing-library": Case(
        '<script src="/dropped/money.js"></script><script>Money()</script>',
        (FAILED, "page-error"),
        "Money is not defined",
    ),
    "missing-import": Case(
        REJECTED + "<script>import('/404/b.js')</script>", ("missing-resource",), "It led to"
    ),
    "csp-inline": Case(policy("script-src 'none'") + "<script>1</script>", CSP, "inline script"),
    "csp-image": Case(policy("img-src 'none'") + '<img src="/junk/c.png">', CSP, "/junk/c.png"),
    "csp-default": Case(policy("default-src 'none'") + APP, CSP, "default-src, in place of script"),
    "csp-frame": Case(policy("frame-src 'none'") + '<iframe src="/html/c"></iframe>', CSP, "/c"),
    "csp-fetch": Case(
        policy("connect-src 'none'") + REJECTED + "<script>fetch('/200')</script>", CSP, "/200"
    ),
    "csp-eval": Case(
        policy("script-src 'unsafe-inline'")
        + run("try { eval('1') } catch {} await new Promise(e => onsecuritypolicyviolation = e)"),
        CSP,
        "refused eval",
    ),
    "syntax": Case(APP, THROWN, "/app.js:2:", "// app\nlet = = 1"),
    "rejected-object": Case(REJECTED + APP, THROWN, '{"code":7}', "Promise.reject({code: 7})"),
    "worker-throws": Case(until_error("new Worker('app.js')"), THROWN, "app.js:1", "stock()"),
    "worker-ended-on-error": on_worker_error("event.target.terminate()", *THROWN),
    "worker-error-handled": on_worker_error("event.preventDefault()"),
    "worker-syntax": Case(until_error("new Worker('app.js')"), THROWN, "app.js:1", "let = = 1"),
    "shared-worker-rejects": in_shared_worker("stock()", "page-error", "stock is not defined"),
    "shared-worker-logs": in_shared_worker("console.error(Error('x'))", *LOGGED, "app.js:1"),
    "shared-worker-gets-500": in_shared_worker("await fetch('/500/s')", "server-error", "/500/s"),
    "shared-worker-sound": in_shared_worker("await fetch('/401/s')", "", ""),
    "service-worker-throws": in_service_worker("oninstall = () => stock()", *THROWN, "stock is"),
    "service-worker-sound": in_service_worker("oninstall = () => {}", "", ""),
    "logged": Case(APP, LOGGED, "/app.js:1:", "try { null.a } catch (e) { console.error('a', e) }"),
    "logged-without-stack": Case(
        run("await new Response('<').json().catch(console.error)"), LOGGED, "SyntaxError"
    ),
    "logged-odd-name": Case(
        run("function M() {} M.prototype.__proto__ = Error.prototype; console.error(new M())"),
        LOGGED,
    ),
    "logged-like-the-network": Case(run("console.error(Error('Failed to fetch teas'))"), LOGGED),
    "logged-and-thrown": Case(APP, THROWN, "x", "e = Error('x'); console.error(e); throw e"),
    "logged-text": Case(run("console.error('TypeError: only text'); console.error({a: 1})")),
    "logged-react-warning": Case(run(r"console.error('Warning: no key%s', '\n    at List')")),
    "logged-after-401": Case(logging_after("/401/me", "Error('Please sign in')")),
    "logged-after-500": Case(
        logging_after("/500/a", "Error('No stock')"), ("server-error",), "No s"
    ),
    "logged-mistake-after-401": Case(logging_after("/401/me", "TypeError('a')"), LOGGED, "TypeE"),
    "logged-second-after-401": Case(
        logging_after("/401/me", "Error('Sign in')); console.error(Error('No till')"),
        LOGGED,
        "till",
    ),
    "logged-twice-after-401": Case(
        logging_after("/401/me", "Error('Sign in')); console.error(Error('HTTP 401')")
    ),
    "logged-long-after-401": Case(
        run(
            "await fetch('/401/me'); await new Promise(end => setTimeout(end, 2500));"
            "console.error(Error('No till'))"
        ),
        LOGGED,
    ),
    "thrown-after-500": Case(
        REJECTED + "<script>fetch('/500/a').then(() => { throw Error('HTTP 500') })</script>",
        ("server-error",),
        "It led to",
    ),
    "import-of-an-import": Case(
        REJECTED + "<script>import('./app.js')</script>",
        ("missing-resource",),
        "It led to",
        "import '/404/deep.js'",
    ),
    "import-of-a-worker": Case(
        until_error("new Worker('app.js', {type: 'module'})"),
        ("missing-resource",),
        "/404/part.js",
        "import '/404/part.js'",
    ),
    "detached-image": Case(
        until_error("Object.assign(new Image(), {src: '/junk/detached.png'})"), (UNUSABLE,)
    ),
    "detached-audio": Case(until_error("new Audio('/junk/detached.webm')"), (UNUSABLE,)),
    "shadow-video": Case(
        "<p id=host></p><script>root = host.attachShadow({mode: 'closed'});"
        "root.innerHTML = '<video src=/junk/shadow.webm></video>'</script>"
        + until_error("root.firstChild"),
        (UNUSABLE,),
    ),
    "data-image": Case('<img src="data:image/png;base64,None">', (UNUSABLE,), "base64,None"),
    "data-image-invalid": Case("<img src=\"data:image/png;base64,b'iVBOR'\">", (UNUSABLE,)),
    "data-image-refused": Case(
        policy("img-src 'self'") + f'<img src="data:image/png;base64,{"A" * 2000}">', CSP
    ),
    "data-placeholders": Case(
        '<img src="data:,"><img src="data:image/png;base64,">'
        '<img src="data:image/gif;base64,R0lGODlhAQABAAAAACw=">'
        '<img src="data:image/svg+xml,%3Csvg/%3E" data-lazy-src="later.png">'
        + until_error("Object.assign(new Image(), {src: 'data:image/jxl;base64,AAAA'})")
    ),
    "blob-image": Case(JUNK_BLOB, (UNUSABLE,), "blob:"),
    "blob-preview-of-an-upload": Case("<input type=file>" + JUNK_BLOB),
    "silenced": Case(silencing(SILENCE, "stock()"), LOGGED, "stock is not defined"),
    "silenced-rejection": Case(silencing(SILENCE, "(async () => stock())()"), LOGGED, "stock is"),
    "silenced-and-logged": Case(
        silencing(f"console.error(event.reason); {SILENCE}", "(async () => stock())()"), LOGGED
    ),
    "silenced-after-401": Case(
        silencing(SILENCE, "fetch('/401/me').then(() => { throw Error('Please sign in') })")
    ),
    "silenced-cancellation": Case(silencing(SILENCE, "Promise.reject(AbortSignal.abort().reason)")),
    "silenced-on-purpose": Case(silencing(SILENCE, "Promise.reject(Error('Out of stock'))")),
    "silenced-signal": Case(silencing(SILENCE, "throw 'unwind'")),
    "csp-eval-in-a-worker": Case(
        in_worker_without_eval("try { eval('1') } catch {}"), CSP, "refused eval"
    ),
    "csp-eval-thrown-in-a-worker": Case(
        in_worker_without_eval("setTimeout(() => postMessage(0), 99); eval('1')"), CSP, "It led to"
    ),
    "csp-obeyed-in-a-worker": Case(in_worker_without_eval("1")),
    "image-as-a-beacon": Case(until_error("Object.assign(new Image(), {src: '/plain/seen'})")),
    "sprite-html": Case('<svg><use href="/html/icons.svg#a"/></svg>', (UNUSABLE,), "icons.svg"),
    "csp-in-a-worker": Case(
        policy("connect-src 'none'")
        + run(
            "const script = new Blob([`fetch('${origin}/200').catch(() => postMessage(0))`]);"
            "await new Promise(end => new Worker(URL.createObjectURL(script)).onmessage = end)"
        ),
        CSP,
        "/200",
    ),
    "csp-trusted-types": Case(
        policy("require-trusted-types-for 'script'") + "<p id=p><script>p.innerHTML = 1</script>",
        CSP,
        "TrustedHTML",
    ),
    "timed-out": Case(
        run("await fetch('/never', {signal: AbortSignal.timeout(1)}).catch(console.error)")
    ),
    "thrown-after-401": Case(
        REJECTED + "<script>fetch('/401/me').then(() => { throw Error('401') })</script>", THROWN
    ),
    "cancelled": Case(
        run(
            "const stop = new AbortController(), asked = fetch('/never', {signal: stop.signal});"
            "await fetch('/200'); stop.abort(); await asked.catch(console.error);"
            "new WebSocket('/never').close()"
        )
    ),
    "stopped": Case(
        '<img src="/never/a.png">' + run("await fetch('/200'); stop(); await fetch('/200')")
    ),
    "empty-sources": Case(
        '<img src=""><img src="#"><script src=""></script><video src=""></video>'
    ),
    "sandbox": Case('<iframe sandbox srcdoc="<script>1</script>"></iframe>'),
    "bad-path": Case('<svg><path d="M NaN"/></svg>', ("browser-error",), "Expected number"),
    "ignored-directive": Case(policy("frame-ancestors 'none'")),
    "aborted-fetch": Case(
        REJECTED + f"<script>fetch('{OTHER}/a')</script>", ("external-request",), "It led to"
    ),
    "blocked-fetch-thrown": Case(REJECTED + f"<script>fetch('{BLOCKED}/a')</script>", THROWN),
    "blocked-fetch-logged": Case(run(f"await fetch('{BLOCKED}/a').catch(console.error)")),
    "blocked-assets": Case(f'<img src="{BLOCKED}/a.png"><script src="{BLOCKED}/a.js"></script>'),
}
