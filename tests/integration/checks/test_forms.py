from datetime import date, datetime

import pytest
from support.checks import assert_one, failure_of, shadow

from trivet import fill_form, submit_form

RECORD = """<script>sent = null; onsubmit = (event) => {
  event.preventDefault();
  sent = [...new FormData(event.target, event.submitter)].map(([k, v]) => `${k}=${v.name ?? v}`);
}</script>"""
ORDER = f"""{RECORD}
<form role="search"><input aria-label="Search" name="q"></form>
<form id="order">
  <input type="hidden" name="csrf" value="t0ken">
  <label>Name: * <input name="name" required maxlength="5"></label>
  <label for="mail">E-mail</label><input id="mail" type="email" name="mail">
  <label>Count <input type="number" name="count" min="1" max="9"></label>
  <label>Day <input type="date" name="day"></label>
  <label>Code <input name="code" pattern="[A-Z]+" minlength="2"></label>
  <label>Size <select name="size"><option disabled selected value="">Choose</option>
    <option value="s">Small</option><option disabled>Large</option><option hidden>Secret
    <optgroup hidden><option>Retired</optgroup>
  </select></label>
  <fieldset><legend>Speed</legend>
    <label><input type="radio" name="speed" value="1" checked>Slow</label>
    <label><input type="radio" name="speed" value="2">Fast</label>
    <label><input type="radio" name="speed" value="3" disabled>Instant</label></fieldset>
  <label><input type="checkbox" name="gift" style="display: none">Gift</label>
  <label>Price <input readonly value="3"></label>
  <fieldset disabled><label>Coupon <input></label></fieldset>
  <label hidden>Website <input></label>
  <button>Order</button>
</form>"""
REFUSALS = [
    ({"Nmae": "Ann"}, "form-field-absent", "Did you mean 'Name'?"),
    ({"Name": "Ann", "Search": "x"}, "form-ambiguous", "2 forms"),
    ({"Coupon": "FREE"}, "form-field-disabled", "'Coupon' is disabled"),
    ({"Price": 0}, "form-field-read-only", "'Price' is read-only"),
    ({"csrf": "other"}, "form-field-hidden", "cannot change"),
    ({"Website": "x"}, "form-field-hidden", "not visible"),
    ({"Size": "Huge"}, "form-option-not-offered", "choose from: 'Small'."),
    ({"Size": "Large"}, "form-option-not-offered", "is disabled"),
    ({"Size": "Choose"}, "form-option-not-offered", "is disabled"),
    ({"Size": "Secret"}, "form-option-not-offered", "'Secret'"),
    ({"Size": "Retired"}, "form-option-not-offered", "'Retired'"),
    ({"Size": ["Small", "Large"]}, "form-constraint", "exactly one value"),
    ({"Speed": "Instant"}, "form-option-not-offered", "'Slow', 'Fast'"),
    ({"Slow": False}, "form-constraint", "choosing another"),
    ({"Gift": "yes"}, "form-constraint", "True or False"),
    ({"Name": True}, "form-constraint", "not a checkbox"),
    ({"Name": "Annabel"}, "form-constraint", "at most 5 characters, not 7"),
    ({"Name": "A\nB"}, "form-constraint", "single line"),
    ({"Count": 1}, "form-constraint", "'Name': Please fill"),
    ({"Name": "Ann", "Count": 10}, "form-constraint", "less than or equal to 9"),
    ({"Count": "many"}, "form-constraint", "cannot hold 'many'"),
    ({"Day": "2025-02-30"}, "form-constraint", "cannot hold"),
    ({"Name": "Ann", "E-mail": "ann"}, "form-constraint", "'@'"),
    ({"Name": "Ann", "Code": "ab"}, "form-constraint", "format"),
    ({"Name": "Ann", "Code": "A"}, "form-constraint", "2 characters"),
]


def test_the_browser_sends_what_was_entered_with_the_hidden_token(show):
    page = show(ORDER)
    fields = {"name": "Ann", "Count": 2, "Day": date(2025, 3, 1), "Size": "Small", "Speed": "Fast"}
    submit_form(page, {**fields, "Gift": True, "csrf": "t0ken"})
    assert "&".join(page.evaluate("sent")) == (
        "csrf=t0ken&name=Ann&mail=&count=2&day=2025-03-01&code=&size=s&speed=2&gift=on"
    )


@pytest.mark.parametrize(("fields", "code", "reason"), REFUSALS, ids=lambda value: str(value)[:30])
def test_what_a_visitor_could_not_send_is_refused_with_the_reason(show, fields, code, reason):
    page = show(ORDER)
    # With a wait of an hour, only a refusal that waits for nothing comes back.
    assert_one(failure_of(submit_form, page, fields, timeout=3600), code, reason)
    assert page.evaluate("sent") is None


def test_filling_checks_only_the_fields_given_and_sends_nothing(show):
    page = show(ORDER)
    fill_form(page, {"Count": 3})
    assert page.get_by_label("Count").input_value() == "3"
    assert page.evaluate("sent") is None
    assert_one(failure_of(fill_form, page, {"Count": 0}), "form-constraint", "'Count'")


def test_lists_files_and_times(show, tmp_path):
    (tmp_path / "cv.txt").write_text("Hello")
    page = show(f"""{RECORD}<form>
      <select multiple name="a" aria-label="Tags"><option selected>x<option>y<option>z</select>
      <div role="group" aria-label="Extras">
        <label><input type="checkbox" name="b" checked>Ice</label>
        <label><input type="checkbox" name="c">Lime</label></div>
      <label>CV <input type="file" name="d" hidden></label>
      <input type="datetime-local" name="e" title="At"><input type="month" name="f" title="In">
      <input type="range" name="g" title="Level"><textarea name="h" placeholder="Note"></textarea>
      <input type="submit"></form>""")
    moment = datetime(2025, 3, 1, 9, 30)
    assert_one(failure_of(fill_form, page, {"Level": 101}), "form-constraint", "cannot hold")
    assert_one(failure_of(fill_form, page, {"CV": "lost.txt"}), "form-constraint", "no file")
    fields = {"Tags": ["y", "z"], "Extras": ["Lime"], "CV": tmp_path / "cv.txt", "At": moment}
    submit_form(page, {**fields, "In": moment.date(), "Level": 7, "Note": "a\nb"})
    assert "&".join(page.evaluate("sent")) == (
        "a=y&a=z&c=on&d=cv.txt&e=2025-03-01T09:30&f=2025-03&g=7&h=a\nb"
    )


def test_a_checkbox_is_ticked_without_following_the_link_in_its_label(show):
    page = show("""<form style="margin-top: 900px">
      <label><input type="checkbox"><a href="#terms">I accept the terms</a></label></form>""")
    fill_form(page, {"I accept the terms": True})
    assert page.locator("input").is_checked()


def test_one_answer_may_enable_the_next_field_and_the_button(show):
    page = show(f"""{RECORD}<form><input title="First" onchange="b.disabled = go.disabled = false">
      <input id="b" name="b" title="Second" disabled><button id="go" disabled>Go</button></form>""")
    assert_one(failure_of(submit_form, page), "form-button", "'Go' is disabled")
    submit_form(page, {"First": "1", "Second": "2"})
    assert page.evaluate("sent") == ["b=2"]


def test_among_several_buttons_one_must_be_named(show):
    page = show(f"""{RECORD}<form><input title="Title" required><button>Publish</button>
      <button name="draft" value="1" formnovalidate>Keep as draft</button></form>""")
    assert_one(failure_of(submit_form, page), "form-ambiguous", "Keep as draft, Publish")
    assert_one(failure_of(submit_form, page, button="Publsh"), "form-button", "'Publish'?")
    submit_form(page, button="Keep as draft")
    assert page.evaluate("sent") == ["draft=1"]


def test_a_form_without_a_button_is_sent_by_enter_if_the_browser_would(show):
    page = show(ORDER)
    submit_form(page, {"Search": "tea"})
    assert page.evaluate("sent") == ["q=tea"]
    page = show('<form><input title="A"><input title="B"></form>')
    assert_one(failure_of(submit_form, page, {"A": "1"}), "form-button", "no submit button")


def test_a_form_that_the_server_validates_sends_anything(show):
    page = show(ORDER.replace('id="order"', "novalidate"))
    submit_form(page, {"Count": 10})
    assert "count=10" in page.evaluate("sent")


def test_a_locator_picks_among_fields_with_one_label(show):
    page = show('<form><p id="a"><input title="City"></p>' + shadow('<input title="City">'))
    assert_one(failure_of(fill_form, page, {"City": "Oslo"}), "form-ambiguous", "2 fields")
    fill_form(page.locator("#host"), {"City": "Oslo"})
    assert page.locator("#host input").input_value() == "Oslo"


def test_an_answer_may_redraw_the_form(show):
    page = show("""<div id="a"><form><input title="City">
      <select title="Land" onchange="a.innerHTML += ''"><option>Peru<option>Chile</select>""")
    fill_form(page, {"Land": "Chile", "City": "Arica"})
    assert page.locator("input").input_value() == "Arica"


def test_it_follows_the_page_to_a_form_and_waits_for_the_whole_of_it(chromium):
    pages = {
        "": "<script>setTimeout(() => location = 'form', 200)</script>",
        "form": '<form><input title="Land"><script src="slow"></script><input title="City">',
    }

    def answer(route):
        if (name := route.request.url.rpartition("/")[2]) not in pages:
            page.wait_for_timeout(600)  # a slow script, which holds back the rest of the form
        route.fulfill(content_type="text/html", body=pages.get(name, ""))

    with chromium.new_context() as context:
        context.route("**", answer)
        page = context.new_page()
        page.goto("http://shop.invalid/", wait_until="commit")
        fill_form(page, {"City": "Oslo"}, timeout=60)
        assert page.get_by_title("City").input_value() == "Oslo"


def test_it_waits_for_a_form_that_is_drawn_late(show):
    page = show("""<button>Menu</button><form id="f" hidden><input title="City"></form>""")
    assert_one(failure_of(fill_form, page, {"City": "x"}, timeout=0.05), "form-absent", "No form")
    assert_one(failure_of(fill_form, page.locator("#g"), {}, timeout=0.05), "form-absent", "#g")
    page.evaluate("setTimeout(() => f.hidden = false, 200)")
    fill_form(page, {"City": "Oslo"})
    assert page.locator("input").input_value() == "Oslo"
