"""The project from which release 1 wrote the files in tests/data/v1/."""

from support.docs import CDN, chart, document
from support.stories import feature

SETTINGS = """
    [tool.trivet.suites.shop]
    kind = "fixed"
    tests = "journeys"
    serve = "site"

    [tool.trivet.suites.live]
    kind = "live"
    tests = "live"
    driver = "plumbing:Server"
    pools.desk.slots = "plumbing:Desks"

    [tool.trivet.stories.captures]
    till = { case = "pay", address = "/box.html", viewports = ["phone"] }
"""
PLUMBING = """
    import http.server, json, pathlib, threading
    from trivet import Driver, Pool, Slot

    class Server(Driver):
        def start(self):
            handler = http.server.SimpleHTTPRequestHandler
            self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
            threading.Thread(target=self.server.serve_forever, daemon=True).start()
            return f"http://127.0.0.1:{self.server.server_port}"

        def stop(self):
            self.server.shutdown()

    class Desks(Pool):
        def create(self, name, stamp):
            pathlib.Path(f"{name}.json").write_text(json.dumps({"identity": 1, "stamp": stamp}))
            return self.find(name)

        def find(self, name):
            if (file := pathlib.Path(f"{name}.json")).exists():
                return Slot(name, **json.loads(file.read_text()), value=None)

        def delete(self, slot):
            pathlib.Path(f"{slot.name}.json").unlink()
"""
LOOKS = """
    import os
    from trivet import assert_screenshot

    def test_box(page):
        page.goto("/box.html#" + os.environ.get("COLOUR", "teal"))
        assert_screenshot(page.locator("div"), timeout=1)
"""
HOLD = """
    import pathlib, threading

    def test_hold(lease):
        lease("desk")
        pathlib.Path("holding").touch()
        threading.Event().wait(60)
"""
MERMAID = f'<script src="{CDN}/dist/mermaid.min.js"></script>'
FILES = {
    "pyproject.toml": SETTINGS,
    "plumbing.py": PLUMBING,
    "journeys/test_looks.py": LOOKS,
    "journeys/shop.feature": feature({"pay": "Given a till"}),
    "journeys/steps.py": "from trivet import given\n\n@given('a till')\ndef till(): pass\n",
    "live/test_hold.py": HOLD,
    "site/box.html": document(
        '<div style="width: 40px; height: 20px"></div>'
        "<script>document.querySelector('div').style.background = location.hash.slice(1)</script>"
    ),
    "manual/index.html": document(f'<pre class="mermaid">{chart("Basket", "No")}</pre>{MERMAID}'),
    "manual/logo.html": document('<img src="logo.png">'),
}
