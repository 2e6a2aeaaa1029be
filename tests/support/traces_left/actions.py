"""What a test can do that might show in a later one, and a seeded plan of such tests."""

import hashlib
import random
from pathlib import Path


def script(source):
    return lambda page: page.evaluate(f"async () => {{ {source} }}")


def on_leaving(source):
    return script(f"addEventListener('pagehide', () => {{ {source} }})")


def change_price(page):
    price = Path(__file__).with_name("site") / "price.txt"
    price.write_text(f"{int(price.read_text()) + 1}")


def scroll_by_wheel(page):
    page.hover("#list")
    page.mouse.wheel(0, 150)
    page.wait_for_function("scrollY + list.scrollTop === 150")


def there_and_back(page):
    page.click("a")
    page.go_back()


def in_a_popup(page):
    with page.expect_popup() as opened:
        page.evaluate("open('/other.html')")
    opened.value.wait_for_load_state()
    opened.value.evaluate("localStorage.popup = 1")
    page.wait_for_function("events.some(([type]) => type === 'storage')")


def ask_while_offline(page):
    # Spelt so that only the call itself, and not this file's text, tells Trivet of it.
    getattr(page.context, "set_" + "offline")(True)
    return page.evaluate("text('/other.html')")


def run_a_worker(page):
    with page.expect_response("**/price.txt"):
        page.evaluate("void new Worker('/worker.js')")


def answer_a_dialog(page):
    page.context.on("dialog", lambda dialog: dialog.accept("yes"))
    return page.evaluate("prompt()")


def fulfil(route):
    route.fulfill(body="free", headers={"cache-control": "max-age=600", "set-cookie": "routed=1"})


def history_of(page):
    page.evaluate("console.log('hello')")
    return len(page.console_messages()), page.requests()[0].resource_type, len(page.page_errors())


OPEN_DATABASE = "await new Promise(done => indexedDB.open('shop').onsuccess = done)"
NEW_FILE = "await (await navigator.storage.getDirectory()).getFileHandle('a', {create: true})"
UNDOABLE = {
    "cookie": script("document.cookie = 'a=1; max-age=999'"),
    "cookie of another site": lambda page: page.context.add_cookies(
        [{"name": "b", "value": "1", "url": "https://other.example"}]
    ),
    "local storage": script("localStorage.a = 1"),
    "session storage": script("sessionStorage.a = 1; name = 'shop'"),
    "storage on leaving": on_leaving("localStorage.b = sessionStorage.b = document.cookie = 'c=1'"),
    "database": script(OPEN_DATABASE),
    "database on leaving": on_leaving("indexedDB.open('late'); caches.open('late')"),
    "cache storage": script("await caches.open('shop')"),
    "file": script(NEW_FILE),
    "bucket": script("await navigator.storageBuckets.open('shop')"),
    "lock": script(
        "await new Promise(held => navigator.locks.request('a', () => new Promise(held)))"
    ),
    "history": script("history.pushState(0, '', '#a')"),
    "other page": there_and_back,
    "hover": lambda page: page.hover("button"),
    "held key": lambda page: page.keyboard.down("Shift"),
    "typing": lambda page: page.get_by_label("Name").press("a"),
    "wheel": scroll_by_wheel,
    "picture": lambda page: hashlib.sha256(page.locator("#list").screenshot()).hexdigest(),
    "dialog": lambda page: page.evaluate("prompt()"),
    "worker": run_a_worker,
    "history of the page": history_of,
    "time-out": lambda page: page.context.set_default_timeout(20_000),
    "listener": lambda page: page.context.on("request", lambda _: HEARD.append(page.is_closed())),
}
BEFORE_LOADING = {
    "viewport": lambda page: page.set_viewport_size({"width": 1000, "height": 600}),
    "dark": lambda page: page.emulate_media(color_scheme="dark"),
    "script of the context": lambda page: page.context.add_init_script("window.fromContext = 1"),
    "script of the page": lambda page: page.add_init_script("window.fromPage = 1"),
    "route of the context": lambda page: page.context.route("**/price.txt", fulfil),
    "route of the page": lambda page: page.route("**/price.txt", fulfil),
    "new price": change_price,
}
LASTING = {
    "service worker": script("await navigator.serviceWorker.register('/worker.js')"),
    "shared worker": script("new SharedWorker('/worker.js', {extendedLifetime: true})"),
    "popup": in_a_popup,
    "offline": ask_while_offline,
    "permission": lambda page: page.context.grant_permissions(["geolocation"]),
    "header": lambda page: page.context.set_extra_http_headers({"X-Team": "tea"}),
    "function": lambda page: page.context.expose_function("exposed", print),
    "clock": lambda page: page.clock.set_fixed_time("2001-01-01T00:00Z"),
    "dialogs of the context": answer_a_dialog,
}
WITH_A_SERVER = {
    "cookie from the server": script("await fetch('/now', {method: 'POST'})"),
    "beacon": script("navigator.sendBeacon('/late')"),
    "beacon on leaving": on_leaving("navigator.sendBeacon('/late')"),
    "fetch later": script("fetchLater('/late', {method: 'POST'})"),
}
ACTIONS = UNDOABLE | BEFORE_LOADING | LASTING | WITH_A_SERVER
HEARD = []


def plan(seed, *, has_a_server):
    """Every action is in some test. What lasts is the last of its test, so that all else works."""
    chance = random.Random(seed)
    undoable = chance.sample(list(UNDOABLE), len(UNDOABLE)) * 2
    tests = [[undoable.pop(), undoable.pop()] for _ in UNDOABLE]
    rest = [*BEFORE_LOADING, *(WITH_A_SERVER if has_a_server else LASTING)]
    for actions, name in zip(chance.sample(tests, len(rest)), rest, strict=True):
        actions.append(name)
    chance.shuffle(tests)
    return [*tests, []]
