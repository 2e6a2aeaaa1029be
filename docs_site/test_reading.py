"""The manual's commands can be copied, and its diagrams can be read on a phone."""

import pytest

import trivet

# Material draws into a closed shadow root, which a test could not measure.
OPEN_SHADOW_ROOTS = """
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function (how) {
        return attach.call(this, { ...how, mode: "open" });
    };
"""
SIZE_OF_TEXT = "svg => parseFloat(getComputedStyle(svg).fontSize) * svg.getScreenCTM().a"


def test_a_copy_button_leaves_out_the_prompt_and_the_output(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/how-to/claims/")
    example = page.locator(".highlight", has_text="$ trivet claims")
    assert len(example.inner_text().strip().splitlines()) > 1

    example.get_by_title("Copy to clipboard").click()

    assert page.evaluate("navigator.clipboard.readText()") == "trivet claims --base origin/main"


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("/", "Live suite"),
        ("/reference/guarantees/", "Worker"),
        ("/reference/finding-codes/", "Draw"),
    ],
)
def test_a_diagram_s_text_has_at_least_twelve_pixels_on_a_phone(page, path, label):
    page.add_init_script(OPEN_SHADOW_ROOTS)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(path)
    trivet.assert_diagrams(page, [[label]])

    assert page.locator(".mermaid svg").evaluate(SIZE_OF_TEXT) >= 12
