"""Each page is faulty with its first filling, and healthy with each of the others."""

from importlib.resources import files

import pytest
from support.checks import assert_one, failure_of, shadow

from trivet import Accepted, ConfigError, assert_keyboard, assert_layout
from trivet.checks.layout import overflow_findings

LONG = "A sentence that is a good deal too long for the box that it is in"
WIDE = '<div id="wide" style="width: 600px">Wide</div>'
TALL = '<div style="height: 900px"></div>'
BAR = "position: fixed; left: 0; right: 0; height: 60px; background: white"
SHEET = "position: fixed; inset: 0"

SIDEWAYS = {
    "wide box": ('<div style="§">' + WIDE + "</div>", "div#wide", "", "overflow-x: auto"),
    "long word": (f'<p id="a" style="§">{"w" * 90}</p>', "p#a", "", "overflow-wrap: anywhere"),
    "grid item grown by its content": (
        f'<div style="display: grid"><main style="§"><h1>Title</h1>{WIDE}</main></div>',
        "div#wide",
        "",
        "overflow: auto",
    ),
    "drawer to the right": (
        '<p>Hi</p><nav style="position: §; left: 100%; width: 200px"><a href="/">Home</a></nav>',
        "nav",
        "absolute",
        "fixed",
    ),
    "escapes its scroll area": (
        '<div style="overflow: auto; §">Hi<b style="position: absolute; left: 700px">x</b></div>',
        "b ",
        "",
        "position: relative",
    ),
    "pseudo-element": (
        "<style>h1::after { content: ''; display: block; height: 2px; width: § }</style>"
        "<h1>Hi</h1>",
        "h1",
        "500px",
        "100%",
    ),
    "right to left": (
        '<style>html { direction: rtl }</style><p id="a" style="width: §">Hi</p>',
        "p#a",
        "600px",
        "300px",
    ),
    "shadow root": (shadow('<p style="width: §">Hi</p>'), "root of div#host", "600px", "auto"),
}
CLIPPED = {
    "one line": (
        f'<p id="a" style="width: 90px; white-space: nowrap; overflow: hidden; §">{LONG}</p>',
        "p#a",
        "",
        "text-overflow: ellipsis",
        "overflow: auto",
        "white-space: normal",
        "position: absolute; width: 1px; height: 1px",
        "clip-path: inset(50%)",
        "text-indent: -9999px",
        "visibility: hidden",
    ),
    "ellipsis that a flex box never draws": (
        '<p id="a" style="width: 90px; white-space: nowrap; overflow: hidden; '
        f'text-overflow: ellipsis; display: §"><b>{LONG}</b></p>',
        "p#a",
        "flex",
        "block",
    ),
    "several lines": (
        f'<p id="a" style="width: 90px; overflow: hidden; §">{LONG}</p>',
        "p#a",
        "height: 30px",
        "display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2",
        "height: 30px; mask-image: linear-gradient(black, transparent)",
        "line-height: 1",
    ),
    "paragraph that ran off a card": (
        '<h1>Hi</h1><div id="a" style="overflow: hidden; §"><p>One</p><p>Two</p></div>',
        'off the text "Two"',
        "height: 44px",
        "max-height: 0",
    ),
    "read more": (
        f'<p id="a" style="width: 90px; height: 30px; overflow: hidden">{LONG}</p><button §>More',
        "p#a",
        "",
        'aria-expanded="false" aria-controls="a"',
    ),
    "carousel": (
        '<div id="a" style="width: 200px; overflow: hidden"><div style="display: flex; §">'
        + f'<p style="flex: 0 0 150px">{LONG}</p>' * 3,
        "div#a",
        "",
        "transform: translateX(-150px)",
    ),
    "text that has faded in, or a ticker": (
        '<style>@keyframes a { to { margin-left: -1px } }</style><div id="a" style="width: 90px; '
        f'overflow: hidden"><p style="white-space: nowrap; animation: a §">{LONG}</p></div>',
        "div#a",
        "0.1s",
        "9s infinite",
    ),
    "overflow hidden on the page": (
        f'<style>body {{ overflow-x: hidden }}</style><p style="white-space: §">{LONG * 2}</p>',
        "window's edge",
        "nowrap",
        "normal",
    ),
    "tooltip that escapes the box": (
        '<div id="a" style="overflow: hidden; height: 20px; §">Hi'
        '<span style="position: absolute; margin-top: 12px">Tip</span></div>',
        "div#a",
        "position: relative",
        "",
    ),
    "button's value": (
        '<input type="submit" value="Send the order" style="§">',
        "input",
        "width: 40px",
        "",
    ),
    "frame": (
        f"""<iframe id="f" srcdoc="<p style='overflow: hidden; height: §'>{LONG}"></iframe>""",
        "in the frame iframe#f",
        "9px",
        "auto",
    ),
}
COVERED = {
    "unseen overlay": (
        f'<button>Pay</button><div id="a" style="{SHEET}; §"></div>',
        'div#a covers the control button "Pay"',
        "",
        "pointer-events: none",
        "display: none",
    ),
    "fixed header": (
        f'<header style="{BAR}; top: 0">Shop</header>'
        f'<div style="§"><a href="/">Top</a></div>{TALL}',
        "header",
        "",
        "padding-top: 70px",
    ),
    "banner at the foot of a long page": (
        f'{TALL}<button>Pay</button><div style="§"></div><div id="a" style="{BAR}; bottom: 0">',
        "div#a",
        "",
        "height: 70px",
    ),
    "below the fold of a scroll area": (
        f'<div style="height: 99px; overflow: auto">{TALL}<p style="position: relative"><button>Pay'
        '</button><i id="a" style="position: absolute; inset: 0; §"></i></p></div>',
        "i#a",
        "",
        "left: 200px",
    ),
    "label over its input": (
        '<input id="i">'
        '<§ for="i" style="position: absolute; left: 0; width: 200px; height: 30px">Name',
        "covers the control input#i",
        "span",
        "label",
    ),
    "modal dialog": (
        f'<button>Pay</button><div role="dialog" § style="{SHEET}"><button>Close</button></div>',
        '"Pay"',
        "",
        'aria-modal="true"',
    ),
    "native dialog": (
        f'<button>Pay</button><dialog id="d" style="{SHEET}; margin: 0">'
        "<button>Close</button></dialog>"
        "<script>d.§()</script>",
        '"Pay"',
        "show",
        "showModal",
    ),
    "inert page": (
        f'<main §><button>Pay</button></main><p style="{SHEET}; margin: 0">',
        "Pay",
        "",
        "inert",
    ),
    "drawer over a scrim": (
        f'<button>Pay</button><div style="{SHEET}; background: #0008"></div>'
        '<nav style="position: fixed; right: 0" §><a href="/">Home</a></nav>',
        '"Pay"',
        "hidden",
        "",
    ),
    "open menu": (
        '<button>Pay</button><ul § style="position: absolute; top: 0; margin: 0; height: 50px">',
        '"Pay"',
        "",
        'role="menu"',
    ),
    "shadow root": (
        shadow("<button>Pay</button>") + f'<div id="a" style="{SHEET}" §></div>',
        "in the shadow root of div#host",
        "",
        "hidden",
    ),
}
CASES = {"sideways-scroll": SIDEWAYS, "text-clipped": CLIPPED, "control-covered": COVERED}


@pytest.mark.parametrize(("code", "kind"), [(code, kind) for code in CASES for kind in CASES[code]])
def test_a_faulty_page_fails_and_its_healthy_twins_pass(show, code, kind):
    template, words, faulty, *healthy = CASES[code][kind]
    assert_one(failure_of(assert_layout, show(template.replace("§", faulty))), code, words)
    for filling in healthy:
        assert_layout(show(f"{template.replace('§', filling)}<hr>"))


def test_a_control_that_has_scrolled_under_a_sticky_header_is_healthy_and_stays_there(show):
    page = show(f'<header style="{BAR}; top: 0"></header>{TALL}<button>Pay</button>{TALL}')
    page.evaluate("scrollTo(0, 900)")
    assert_layout(page)
    assert page.evaluate("scrollY") == 900


def test_text_is_measured_in_its_own_font_however_slowly_that_comes(chromium):
    html = """<style>@font-face {
        font-family: Big; src: url(big.ttf); size-adjust: 400%; font-display: swap }</style>
        <p id="a" style="font-family: Big; width: 90px; overflow: hidden">Basket</p>"""
    with chromium.new_context() as context:
        page = context.new_page()

        def serve_slowly(route):
            page.wait_for_timeout(500)
            route.fulfill(path=files("fontpkg_figtree") / "files" / "Figtree[wght].ttf")

        page.route("**/", lambda route: route.fulfill(body=html, content_type="text/html"))
        page.route("**/big.ttf", serve_slowly)
        page.goto("http://127.0.0.1/", wait_until="domcontentloaded")
        assert_one(failure_of(assert_layout, page), "text-clipped", "p#a")


def test_overflow_alone_says_how_far(show):
    assert_one(overflow_findings(show(WIDE)), "sideways-scroll", "208 px", "400 px window")


def test_a_fault_can_be_accepted_until_it_is_gone(show):
    known = [Accepted("sideways-scroll", "#wide", "The old report")]
    assert_layout(show(WIDE), accept=known)
    assert_one(failure_of(assert_layout, show("Hi"), accept=known), "acceptance-unused")


@pytest.mark.parametrize("check", [assert_layout, assert_keyboard])
def test_a_check_of_a_whole_page_refuses_a_locator(show, check):
    with pytest.raises(ConfigError, match=f"{check.__name__} checks a whole page"):
        check(show(WIDE).locator("div"))


def test_it_works_under_a_strict_policy(show_strictly):
    page = show_strictly('FRAME<hr width="2000">', "<button>Pay</button>")
    assert_one(failure_of(assert_layout, page), "sideways-scroll", "hr")
