"""Each page is faulty with its first filling, and healthy with each of the others."""

import pytest
from support.checks import assert_one, failure_of, shadow

from trivet import Accepted, ConfigError, SetupError, assert_keyboard, assert_tab_order
from trivet.checks import tab_stops

HOME = '<a href="/">Home</a>'
TALL = '<div style="height: 900px"></div>'
WRAP = """onkeydown="if (event.key == 'Tab' && event.target.id == 'last') {
  event.preventDefault(); first.focus() }" """
PAIR = '<button id="first">Yes</button><button id="last">No</button>'

UNREACHABLE = {
    "negative tabindex": (
        HOME + "<button §>Pay</button>",
        "negative",
        'tabindex="-1"',
        "",
        "disabled",
        "inert",
        "hidden",
    ),
    "div with onclick": (HOME + '<div onclick="1" §>Pay</div>', 'div "Pay"', "", 'tabindex="0"'),
    "div with a role": (
        HOME + '<div role="button" §>Pay</div>',
        "cannot take the focus",
        "",
        'tabindex="0"',
    ),
    "div with a listener": (
        '<div id="a">§</div><script>a.addEventListener("click", () => {})</script>',
        "div#a",
        "Pay",
        "<button>Pay</button>",
    ),
    "second link to one place": (
        HOME + '<a href="§" tabindex="-1">Logo</a>',
        "Logo",
        "/other",
        "/",
    ),
    "links that are buttons": (
        '<a href="§">Edit</a> <a href="§" tabindex="-1">Delete</a>',
        "Delete",
        "javascript:void 0",
        "#part",
    ),
    "hidden checkbox": (
        '<label><input type="checkbox" style="§"> Gift</label>'
        "<style>label:focus-within { color: red }</style>",
        "input that it labels",
        "display: none",
        "position: absolute; opacity: 0",
    ),
    "radio group": (
        '<input type="radio" name="a" checked><input type="radio" §>',
        "input",
        'name="b" tabindex="-1"',
        'name="a"',
    ),
    "link in a tab's label": (
        '<input type="radio" name="a" checked><input id="b" type="radio" name="a">'
        '<label §><a href="#two" tabindex="-1">Two</a></label>',
        "Two",
        "",
        'for="b"',
    ),
    "icon in a focusable wrapper": (
        '<div tabindex="0" style="§"><a href="#n" tabindex="-1">Note</a></div>',
        "Note",
        "",
        "display: inline",
    ),
    "roving tabindex": (
        '<div role="tablist" §><button role="tab">One</button>'
        '<button role="tab" tabindex="-1">Two</button></div>',
        "arrow keys",
        "",
        'onkeydown="this.lastChild.focus()"',
    ),
    "icon in a field": ('<p><input><button tabindex="-1">§</button></p>', "Send", "Send", "x"),
    "drops the focus": (
        HOME + '<button onfocus="§">Pay</button>' + HOME,
        "skips it",
        "this.blur()",
        "",
    ),
    "behind a dialog": (
        '<button tabindex="-1">Pay</button>'
        '<dialog id="d"><button>Close</button></dialog><script>d.§()</script>',
        "Pay",
        "show",
        "showModal",
    ),
    "shadow root": (shadow("<button §>Pay</button>"), "root of div#host", 'tabindex="-1"', ""),
    "frame": (
        '<iframe id="f" § srcdoc="<button>Pay</button>"></iframe>',
        "frame iframe#f",
        'tabindex="-1"',
        "",
    ),
}
TRAPS = {
    "field that keeps Tab": (
        """<textarea onkeydown="if (event.key == 'Escape') this.free = §;
           if (event.key == 'Tab' && !this.free) event.preventDefault()"></textarea>"""
        + HOME,
        "textarea",
        "false",
        "true",
    ),
    "loop": (
        f"<div § {WRAP}>{PAIR}</div>{HOME}",
        'button#first "Yes", button#last "No"',
        "",
        'role="dialog"',
        'role="dialog" aria-modal="true"',
    ),
    "parts of one field": (
        '<input type="datetime-local" onkeydown="§">' + HOME,
        "input",
        "event.preventDefault()",
        "",
    ),
}
UNSEEN = {
    "ring removed": (
        "<style>a { outline: none } §</style><p><a href='/'>Home</a></p>",
        "looks the same",
        "",
        "a:focus-visible { outline: 2px solid blue }",
        "a:focus { box-shadow: 0 0 0 2px blue }",
        "a { transition: background 1s } a:focus { background: gold }",
        "p:focus-within { background: gold }",
        "a:focus::after { content: '<' }",
    ),
    "ring in the page's colour": (
        "<style>a:focus { outline: 2px solid § }</style>" + HOME,
        "Home",
        "white",
        "red",
    ),
    "ring that is always there": (
        "<style>a§ { outline: 2px solid red; outline-offset: 0 }</style>" + HOME,
        "Home",
        "",
        ":focus",
    ),
    "ring cropped by its parent": (
        "<style>a { display: block } a:focus { outline: 2px solid red; outline-offset: § }</style>"
        f'<div style="overflow: hidden">{HOME}</div>',
        "Home",
        "2px",
        "-2px",
    ),
    "one of several alike": (
        "<style>a:focus { outline: none; color: red } #b:focus { § }</style>"
        + HOME
        + '<a id="b" href="/">Shop</a>',
        "a#b",
        "color: revert",
        "",
    ),
    "skip link": (
        "<style>.skip { position: absolute; left: -999px } .skip:focus { § }</style>"
        '<a class="skip" href="#a">Skip</a><p>Hello</p>',
        "is not visible",
        "",
        "left: 0",
    ),
    "closed drawer": (
        f'<p>Hello</p><nav style="position: fixed; translate: -200px" §>{HOME * 3}</nav>',
        "is not visible",
        "",
        "inert",
    ),
    "behind a sticky footer": (
        f'<style>html {{ § }}</style><div style="height: 350px"></div>{HOME}{TALL}'
        '<footer style="position: fixed; inset: auto 0 0; height: 80px; background: white">',
        "behind footer",
        "",
        "scroll-padding-bottom: 90px",
    ),
    "far down a page that glides": (
        f"<style>html {{ scroll-behavior: smooth }} a {{ § }}</style>{TALL}{HOME}",
        "same",
        "outline: 0",
        "",
    ),
    "drawn by a script": (
        """<a href="/" style="outline: none" onblur="this.style.color = ''" onfocus="§">Home</a>""",
        "Home",
        "",
        "this.style.color = 'red'",
        "setTimeout(() => this.style.color = 'red', 99)",
    ),
    "clock that ticks elsewhere": (
        f'<style>a {{ outline: none }} §</style><div style="padding: 80px">{HOME}</div>'
        '<input id="n" disabled value="0"><script>{ const clock = n; (function tick() {'
        "clock.value++; if (clock.isConnected) requestAnimationFrame(tick) })() }</script>",
        "Home",
        "",
        "div:focus-within { box-shadow: 0 0 0 2px blue }",
    ),
    "caret": ('<input style="outline: none; §">', "input", "caret-color: transparent", ""),
}
CASES = {"keyboard-unreachable": UNREACHABLE, "keyboard-trap": TRAPS, "focus-invisible": UNSEEN}


@pytest.mark.parametrize(("code", "kind"), [(code, kind) for code in CASES for kind in CASES[code]])
def test_a_faulty_page_fails_and_its_healthy_twins_pass(show, code, kind):
    template, words, faulty, *healthy = CASES[code][kind]
    assert_one(failure_of(assert_keyboard, show(template.replace("§", faulty))), code, words)
    for filling in healthy:
        assert_keyboard(show(template.replace("§", filling)))


def test_a_closed_shadow_root_and_a_menu_that_opens_on_focus_are_healthy(show):
    style = "a { outline: 0 } a:focus { color: red } nav:not(:focus-within) p { display: none }"
    closed = shadow(PAIR).replace('"open"', '"closed"')
    assert_keyboard(show(f"<style>{style}</style>{closed}<nav>{HOME}<p>{HOME}</p></nav>"))


def test_a_dialog_without_a_button_must_close_on_escape(show):
    page = (
        f'{HOME}<div role="dialog" aria-modal="true" {WRAP} onkeyup="if (event.key == \'§\')'
        ' this.remove()"><input id="first"><input id="last"></div>'
    )
    assert_one(failure_of(assert_keyboard, show(page)), "keyboard-trap", "input#first")
    assert_keyboard(show(page.replace("§", "Escape")))


def test_a_fault_can_be_accepted(show):
    page = show('<button id="a" tabindex="-1">Pay</button>')
    assert_keyboard(page, accept=[Accepted("keyboard-unreachable", "#a", "It has a shortcut")])


def test_the_order_is_by_accessible_name_from_the_top_wherever_the_focus_was(show):
    page = show(
        f'{HOME}<label>Name <input autofocus></label><button aria-label="Close">x</button>'
        f'{shadow("<button><img alt=Print></button>")}<input type="date" title="Day">'
        f'<div style="height: 20px; overflow: auto">{TALL}</div><button tabindex="2">First</button>'
    )
    page.get_by_label("Name").focus()
    assert_tab_order(page, ["First", "Home", "Name", "Close", "Print", "Day"])
    findings = failure_of(assert_tab_order, page, ["Home", ...])
    assert_one(findings, "tab-order", "Stop 1 is 'First', not 'Home'")


def test_a_locator_limits_the_order_to_the_stops_within_it(show):
    page = show(f"{HOME}<form>{PAIR}</form>{HOME}")
    assert_tab_order(page.locator("form"), ["Yes", "No"])


def test_a_dialog_that_pulls_the_focus_back_is_walked_from_its_first_stop(show):
    page = show(
        f'<main onfocusin="first.focus()">{HOME}</main>'
        f'<div role="dialog" aria-modal="true" {WRAP}>{PAIR}</div><script>last.focus()</script>'
    )
    assert_tab_order(page, ["Yes", "No"])


def test_the_walk_leaves_the_page_as_it_was(show):
    page = show(f"{PAIR}{TALL}{HOME}")
    page.locator("#last").focus()
    before = page.content()
    assert_keyboard(page)
    assert page.content() == before
    assert page.evaluate("[document.activeElement.id, scrollY]") == ["last", 0]


def test_it_passes_through_another_origins_frame_under_a_strict_policy(show_strictly):
    page = show_strictly(f"{HOME}FRAME<button>Back</button>", PAIR)
    assert_tab_order(page, ["Home", "Yes", "No", "Back"])
    assert_keyboard(page)


def test_a_page_without_end_is_refused(show, monkeypatch):
    monkeypatch.setattr(tab_stops, "MOST_STOPS", 5)
    page = show('<button onfocus="this.after(this.cloneNode(true))">More</button>')
    with pytest.raises(SetupError, match="more than 5 Tab stops"):
        assert_keyboard(page)


def test_one_name_is_not_a_list_of_names(show):
    with pytest.raises(ConfigError, match="list of names"):
        assert_tab_order(show(HOME), "Home")
