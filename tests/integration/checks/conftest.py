import pytest

from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

STRICT_CSP = "default-src 'self'; require-trusted-types-for 'script'"
HEAD = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Shop</title>'


@pytest.fixture(scope="module")
def tab(chromium):
    with chromium.new_context(viewport={"width": 400, "height": 400}) as context:
        yield context.new_page()


@pytest.fixture
def show(tab):
    def show(body):
        tab.set_content(f"{HEAD}<body>{body}")
        return tab

    return show


@pytest.fixture
def show_strictly(chromium, tmp_path):
    """Shows a page under a strict policy, with a frame from a second origin, and sees no breach."""
    site = StaticSite(
        root=tmp_path, headers={"Content-Security-Policy": STRICT_CSP + "; frame-src *"}
    )
    with (
        serve(site, max_age=0) as origin,
        serve(site, max_age=0) as other,
        chromium.new_context() as context,
    ):
        page = context.new_page()
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))

        def show(body, framed):
            (tmp_path / "frame.html").write_text(f"<!doctype html>{framed}")
            frame = f'<iframe id="pay" title="Payment" src="{other}/frame.html"></iframe>'
            (tmp_path / "index.html").write_text(HEAD + body.replace("FRAME", frame))
            (tmp_path / "favicon.ico").touch()
            page.goto(origin)
            return page

        yield show
        assert complaints == []
