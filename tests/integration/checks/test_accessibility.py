import pytest
from support.checks import assert_one, failure_of, shadow

from trivet import Accepted, ConfigError, assert_accessible
from trivet.checks.accessibility import accessibility_findings

FAINT = '<p class="note" style="color: #bbb">Faint</p>'
SMALL = '<button style="all: unset; display: block; width: {0}px; height: {0}px" aria-label="Add">'
# Each page is faulty with the first filling and healthy with the second.
PAGES = {
    "contrast": ('<p id="a" style="color: {}">Total</p>', "#bbb", "#333", "color-contrast: #a"),
    "label": ('<input id="a" {}>', "", 'aria-label="Name"', "label: #a"),
    "target size, new in 2.2": (
        "{}",
        (SMALL.format(10) + "</button>") * 2,
        (SMALL.format(24) + "</button>") * 2,
        "target-size",
    ),
    "shadow root": (
        shadow('<img width="9" {}>'),
        "",
        'alt="Logo"',
        "image-alt: img in the shadow root of #host",
    ),
    "frame without scripts": (
        '<iframe title="Ad" sandbox srcdoc="<button>{}</button>"></iframe>',
        "",
        "Buy",
        'button-name: button in the frame iframe "Ad"',
    ),
    "frame that is hidden": (
        '<p>Hello</p><iframe title="Ad" {} srcdoc="<button></button>"></iframe>',
        "",
        "hidden",
        "button-name",
    ),
    "frame that the keyboard cannot enter": (
        '<iframe title="Ad" tabindex="-1" srcdoc="{}"></iframe>',
        "<button>Buy</button>",
        "Sale",
        'frame-focusable-content: html in the frame iframe "Ad"',
    ),
    "frame that is too small to matter": (
        'Hi<iframe title="Ad" tabindex="-1" width="{0}" height="{0}" srcdoc="<a href=/>A</a>">',
        "99",
        "1",
        "frame-focusable-content",
    ),
    "frame inside one that the keyboard cannot enter": (
        """<iframe title="Ad" {} srcdoc="<iframe title=In srcdoc='<button>Buy</button>'>">""",
        'tabindex="-1"',
        "",
        "frame-focusable-content",
    ),
    "embedded page": (
        'Hi<embed title="Ad" {} type="text/html" src="data:text/html,<button>Buy</button>">',
        'tabindex="-1"',
        "",
        "frame-focusable-content",
    ),
    "colour at the end of an animation": (
        "<style>@keyframes in {{ from {{ color: #eee }} }}</style>"
        '<p style="animation: in 1.9s; color: {}">Total</p>',
        "#bbb",
        "#333",
        "#bbbbbb",
    ),
}


@pytest.mark.parametrize("kind", PAGES)
def test_a_faulty_page_fails_and_its_healthy_twin_passes(show, kind):
    template, faulty, healthy, words = PAGES[kind]
    assert words in str(failure_of(assert_accessible, show(template.format(faulty)))[0])
    assert_accessible(show(template.format(healthy)))


def test_a_failure_gives_the_rule_the_element_and_the_fix(show):
    findings = accessibility_findings(show(FAINT))
    assert_one(findings, "accessibility", "color-contrast", '<p class="note"', "ratio of 4.5:1")


def test_a_subject_survives_edits_around_its_element(show):
    image = '<img width="9" height="9" src="http://127.0.0.1:1/logo.png?v={}">'
    before = accessibility_findings(show(f"<p>{image.format(1)}</p>"))
    after = accessibility_findings(show(f'<p>New</p><p><img alt="">{image.format(2)}</p>'))
    assert [each.subject for each in before + after] == ["image-alt: img [src=/logo.png]"] * 2


def test_it_reaches_another_origins_frame_under_a_strict_policy(show_strictly):
    findings = failure_of(assert_accessible, show_strictly("FRAME", "<input>"))
    assert_one(findings, "accessibility", "label: input in the frame iframe#pay")
    assert_accessible(show_strictly("FRAME", "<label>Card <input></label>"))


def test_a_locator_limits_the_check(show):
    page = show(f'<main>Fine</main><aside>{FAINT}<iframe title="A" srcdoc="<input>"></iframe>')
    assert_accessible(page.locator("main"))
    assert len(failure_of(assert_accessible, page.locator("aside"))) == 2


def test_an_acceptance_covers_only_its_rule_and_element(show):
    known = Accepted("color-contrast", ".note", "The brand's grey")
    assert_accessible(show(FAINT), accept=[known])
    page = show(FAINT + '<p id="new" style="color: #bbb">New</p>')
    assert_one(failure_of(assert_accessible, page, accept=[known]), "accessibility", "#new")


def test_an_acceptance_that_no_longer_matches_fails(show):
    known = Accepted("color-contrast", ".note", "The brand's grey")
    findings = failure_of(assert_accessible, show('<p class="note">Dark</p>'), accept=[known])
    assert_one(findings, "acceptance-unused", ".note", "The brand's grey")


@pytest.mark.parametrize(
    ("accept", "reason"),
    [([Accepted("label", "p[", "Why")], "not a CSS selector"), (["label"], "list of Accepted")],
)
def test_a_malformed_acceptance_is_refused(show, accept, reason):
    with pytest.raises(ConfigError, match=reason):
        assert_accessible(show(FAINT), accept=accept)


def test_a_blank_page_does_not_pass(show):
    assert_one(failure_of(assert_accessible, show('<div id="app"></div>')), "page-blank")


def test_nor_does_an_element_that_is_not_shown(show):
    page = show('<h1>Shop</h1><dialog><input></dialog><div><p style="float: left">Tea</p></div>')
    assert_one(failure_of(assert_accessible, page.locator("dialog")), "page-blank", "The element")
    assert_accessible(page.locator("div"))


def test_the_pages_own_globals_and_a_paused_clock_are_no_obstacle(chromium):
    with chromium.new_context() as context:
        page = context.new_page()
        page.clock.install(time=0)
        page.clock.pause_at(60)
        page.set_content(
            "<input><script>axe = 'mine'; define = () => axe = 0; define.amd = 1</script>"
        )
        assert any("label" in finding.message for finding in accessibility_findings(page))
        assert page.evaluate("axe") == "mine"
