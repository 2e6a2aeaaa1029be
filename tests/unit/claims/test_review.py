"""Each case is a set of test files before and after a change."""

from textwrap import dedent, indent

import pytest

from trivet.claims.review import checklist, review

FILE = "tests/test_cart.py"


def files(given):
    named = given if isinstance(given, dict) else {FILE: given}
    return {n: t if isinstance(t, bytes) else dedent(t).encode() for n, t in named.items()}


def case(*lines, name="test_cart", above=""):
    body = indent("\n".join(lines), "    ")
    return f"import pytest\n{above}\ndef {name}(page):\n{body}\n"


def listed(before, after):
    result = review(files(before), files(after))
    assert not result.unreadable_before | result.unreadable_after
    return result.losses


def table(rows):
    mark = f"@pytest.mark.parametrize(('a', 'total'), [{rows}])"
    return case("assert price(a) == total", above=mark)


OK = "def ok(answer, code=200):\n    assert answer.status == code\n"
NO_LOSS = {
    "layout, quotes and message": (
        case("assert total('a', b=1, c=2) == 3, 'wrong'"),
        case('assert (\n  3 == total(  # sum\n u"a", c=2, b=1,)\n), "no"'),
    ),
    "saved on Windows": (
        case("assert name == 'año'"),
        {FILE: case("assert name == 'año'").replace("\n", "\r\n").encode("utf-8-sig")},
    ),
    "file and test renamed": (
        case("assert total == 3"),
        {"tests/a/test_sum.py": case("assert total == 3", name="test_sum")},
    ),
    "test split": (
        case("assert a and b"),
        case("assert b", name="test_b") + case("assert a", name="test_a"),
    ),
    "variable renamed or extracted": (
        case("r = get('/')", "assert r.ok", "expect(page.locator('h1')).to_be_visible()"),
        case("s = get('/')", "assert s.ok", "h = page.locator('h1')", "expect(h).to_be_visible()"),
    ),
    "import style": (
        case("with pytest.raises(KeyError): pop()"),
        case("with throws(KeyError) as e:\n  pop()", above="from pytest import raises as throws"),
    ),
    "import style of a check": (
        case("trivet.assert_layout(page)", above="import trivet"),
        case("assert_layout(page)", above="from trivet import assert_layout"),
    ),
    "into a class": (case("assert ok"), "class TestA:\n def test_a(self):\n  assert ok"),
    "into a class that is inherited": (
        case("assert ok"),
        "class Base:\n def test_a(self):\n  assert ok\nclass TestA(Base): ...",
    ),
    "into a class that the settings name": (
        case("assert ok"),
        {
            FILE: "class CheckA:\n def test_a(self):\n  assert ok",
            "pytest.ini": "[pytest]\npython_classes = Check",
        },
    ),
    "into a helper": (
        case("assert r.status == 200", "assert s.status == 404"),
        {FILE: case("ok(r)", "ok(s, code=404)", above="from .aid import ok"), "tests/aid.py": OK},
    ),
    "into a helper beside the code": (
        case("assert r.status == 200"),
        {FILE: case("aid.check_ok(r)", above="import aid"), "aid.py": OK.replace("ok", "check_ok")},
    ),
    "into a page object": (
        case("assert cart.total == 3"),
        case("cart.holds(3)") + "class Cart:\n def holds(self, n):\n  assert self.total == n",
    ),
    "out of a helper": (case("ok(r)") + OK, case("assert r.status == 200")),
    "helper renamed": (
        case("ok(r)") + OK,
        case("fine(r)") + OK.replace("ok", "fine").replace("answer", "reply"),
    ),
    "into a step definition": (
        case("expect(page).to_have_url('/')"),
        {"steps.py": "import trivet\n@then('x')\ndef _(page):\n expect(page).to_have_url('/')"},
    ),
    "into a step whose words hold 'mark'": (
        case("assert ill"),
        {"tests/steps.py": "@then('it is marked')\ndef shown():\n assert ill"},
    ),
    "parametrised": (
        case("assert price(1) == 2", "assert price(2) == 4"),
        table("(2, 4), pytest.param(1, 2, id='one'), (3, 6)"),
    ),
    "into a loop": (
        case("assert shows('a')", "assert shows('b')"),
        case("for word in WORDS:\n  assert shows(word)", above="WORDS = ['a', 'b']"),
    ),
    "a failure that is raised again": (
        case("assert total == 3"),
        case("try:\n  assert total == 3\nexcept Exception:\n  log()\n  raise"),
    ),
    "actions are not claims": (
        case("page.locator('a').check()", "page.goto('/')", "check_output(ls)", "guest.check_in()")
        + "class Home:\n def goto(self):\n  assert self.up\n def check_in(self): ...",
        case("pass") + "class Home:\n def goto(self):\n  assert self.up",
    ),
    "the product's own asserts": ({"app/cart.py": "def add(n):\n assert n > 0"}, {}),
}


@pytest.mark.parametrize(("before", "after"), NO_LOSS.values(), ids=NO_LOSS)
def test_no_loss(before, after):
    assert listed(before, after) == []


@pytest.mark.parametrize(
    "line",
    [
        "assert total == 3",
        'expect(page.get_by_text("Año")).not_to_be_visible()',
        "expect.soft(page).to_have_title('a')",
        "with pytest.raises(KeyError, match='a'): pop()",
        "pytest.fail('no')",
        "raise AssertionError('no')",
        "self.assertEqual(a, b)",
        "mock.assert_called_once()",
        "trivet.assert_diagrams(page)",
        "assert_that(a).is_equal_to(3)",
        "trivet.eventually(count, equals=3)",
        "verify_total(cart)",
        "ok(r)",
        "through(r)",
    ],
)
def test_each_kind_of_assertion_is_missed(line):
    helpers = OK + "def through(r):\n    through(r)\n    ok(r)\n"
    [loss] = listed(case(line) + helpers, case("# " + line, "pass") + helpers)
    assert (loss.site.text, loss.site.line, loss.site.scope) == (line, 4, "test_cart")
    assert loss.successor is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("assert total == 3", "assert total >= 3"),
        ("assert total == -1", "assert total == -2"),
        ("assert total == 1", "assert total == True"),
        ("assert name == 'a b'", "assert name == 'a  b'"),
        ("assert paid and sent", "assert paid"),
        ("expect(row).to_have_text('3')", "expect(row).to_be_visible()"),
        ("with pytest.raises(E, match='a'): pop()", "with pytest.raises(E): pop()"),
        ("with pytest.raises(E): pop(1)", "with pytest.raises(E): pop(2)"),
    ],
)
def test_an_altered_assertion_is_shown_with_its_successor(old, new):
    [loss] = listed(case(old), case(new))
    assert (loss.site.text, loss.successor.text) == (old, new)


CLAIM = "assert total == 3"
METHOD = f" def test_cart(self):\n  {CLAIM}\n"
WEAKENED = {
    "after pytest.importorskip('x')": case(CLAIM, above="pytest.importorskip('x')"),
    "after x = pytest.importorskip('x')": case("x = pytest.importorskip('x')", CLAIM),
    "after __test__ = False": case(CLAIM, above="__test__ = False"),
    "if paid": case("with till:\n  if paid: log()\n  else: return", CLAIM),
    "while busy": case(f"while busy:\n  {CLAIM}"),
    "case 1": case(f"match n:\n case 1:\n  {CLAIM}"),
    "except KeyError": case(f"try:\n  pay()\nexcept KeyError:\n  {CLAIM}"),
    "never run: pytest does not collect a class of this name": f"class OldCart:\n{METHOD}",
    "never run: a later class has the same name": f"class TestA:\n{METHOD}class TestA: ...",
    "@skip": case(CLAIM, above="@pytest.mark.skip('later')"),
    "@skipif(CI)": case(CLAIM, above="pytestmark = [pytest.mark.skipif(CI, reason='')]"),
    "if total": case(f"if total:\n  {CLAIM}"),
    "unless CI": case("if CI:\n  pytest.skip()", CLAIM),
    "after return": case("return", CLAIM),
    "where a failure is caught": case(f"try:\n  {CLAIM}\nexcept AssertionError:\n  pass"),
    "never run: it is not a test, and nothing calls it": case(
        CLAIM, name="old_test_cart", above="@pytest.mark.slow"
    ),
    "never run: a later test has the same name": case(CLAIM) + case("pass"),
    "never run: pytest does not collect a file of this name": {"tests/cart.py": case(CLAIM)},
}


@pytest.mark.parametrize("change", WEAKENED)
def test_an_assertion_that_may_no_longer_count_is_altered(change):
    [loss] = listed(case(CLAIM), WEAKENED[change])
    assert loss.changes == (change,)


def test_an_assertion_whose_failure_an_exception_group_handler_catches_is_altered():
    [loss] = listed(case(CLAIM), case(f"try:\n  {CLAIM}\nexcept* AssertionError:\n  pass"))
    assert loss.changes == ("where a failure is caught",)


@pytest.mark.parametrize(
    ("after", "change"),
    [
        (f"class TestA:\n{METHOD} def test_cart(self): ...", "a later test has the same name"),
        ({"tests/cart.py": f"class TestA:\n{METHOD}"}, "does not collect a file of this name"),
        (case(f"with pytest.raises(AssertionError):\n  {CLAIM}"), "where a failure is caught"),
    ],
)
def test_a_method_that_no_longer_counts_is_altered(after, change):
    [loss] = listed(f"class TestA:\n{METHOD}", after)
    assert loss.changes[0].endswith(change)


@pytest.mark.parametrize(
    ("template", "change"),
    [
        (case("assert total == SUM", above="SUM = {}"), "SUM = 4"),
        (case("lines = [{}]", "assert cart == lines"), "lines = [4]"),
        (case("a = page.locator('h{}')", "expect(a).to_be_visible()"), "a = page.locator('h4')"),
        (case("for row in rows[:{}]:\n  assert row.ok"), "row = each of rows[:4]"),
    ],
)
def test_a_value_that_the_assertion_names_is_part_of_it(template, change):
    [loss] = listed(template.format(3), template.format(4))
    assert loss.changes == (change,)


def test_a_dropped_row_is_named():
    [loss] = listed(table("(1, 2), (2, 4), (3, 6)"), table("(3, 6), (1, 2)"))
    assert (loss.cases, loss.successor) == (("a = 2, total = 4",), None)


def test_a_skipped_row_is_altered():
    [loss] = listed(table("(1, 2)"), table("pytest.param(1, 2, marks=pytest.mark.xfail)"))
    assert loss.changes == ("@xfail",)


def test_of_two_equal_assertions_the_one_that_went_is_listed():
    pays, ships = case("pay()", CLAIM, name="test_pay"), case("ship()", CLAIM, name="test_ship")
    [loss] = listed(pays + ships, ships.replace("test_ship", "test_send"))
    assert (loss.site.scope, loss.duplicate.scope) == ("test_pay", "test_send")


def test_one_call_to_a_new_helper_answers_for_one_assertion():
    line = "assert answer.status == 200"
    helper = f"def ok(answer):\n    {line}\n"
    before = case(line, name="test_a") + case(line, name="test_b")
    [loss] = listed(before, case("ok(answer)", name="test_b") + helper)
    assert loss.site.scope == "test_a"


@pytest.mark.parametrize(
    ("call", "name"), [("see('b', 1)", "see"), ("see('a', 2)", "see"), ("look('b', 1)", "look")]
)
def test_a_helper_that_is_called_otherwise_is_altered(call, name):
    helper = "def {}(path, tab):\n    pick(tab)\n    found = get(path)\n    assert found.ok\n"
    lost = listed(case("see('a', 1)") + helper.format("see"), case(call) + helper.format(name))
    assert lost[0].site.text == "see('a', 1)"


def test_a_weakened_helper_is_listed_once():
    tests = {FILE: case("ok(r)", "ok(s)", above="from aid import ok")}
    [loss] = listed(tests | {"tests/aid.py": OK}, tests | {"tests/aid.py": OK.replace("==", ">=")})
    assert (loss.site.path, loss.successor.text) == ("tests/aid.py", "assert answer.status >= code")


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ({"web/pyproject.toml": "[tool.trivet.suites.a]\ntests = './ui/'"}, "web/ui/pages.py"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\npython_files = 'spec_*.py'"}, "spec_a.py"),
        ({"pytest.ini": "[pytest]\npython_files = spec_*.py"}, "spec_a.py"),
        ({"pyproject.toml": "[broken"}, "conftest.py"),
    ],
)
def test_the_projects_settings_say_what_a_test_file_is(settings, path):
    [loss] = listed(settings | {path: f"def look():\n  {CLAIM}"}, settings)
    assert loss.site.path == path


STORY = """\
Feature: Cart
  Rule: Sums
    Scenario Outline: Adding
      When I add <n>
      Then the total is <n>
      And the lines are
        | tea | <n> |
      Examples:
        | n |
        | 1 |
        | 2 |
"""


def test_a_story_claims_its_outcomes():
    before = {"a.feature": STORY}
    moved = STORY.replace("\n", "\r\n").replace("And", "Then").replace("I add", "I buy")
    assert listed(before, {"b.feature": moved.encode("utf-8-sig")}) == []
    lost = listed(before, {"a.feature": STORY.replace("| 2 |", "")})
    assert [(loss.site.line, loss.site.text) for loss in lost] == [
        (5, "Then the total is 2"),
        (6, "And the lines are | tea | 2 |"),
    ]


@pytest.mark.parametrize("column", ["price ($)", "a("])
def test_a_column_is_no_regular_expression_and_a_star_continues_an_outcome(column):
    story = STORY.replace("<n>", f"<{column}>").replace("| n |", f"| {column} |")
    story = story.replace("And", "*")
    lost = listed({"a.feature": story}, {"a.feature": story.replace("| 2 |", "")})
    assert [loss.site.text for loss in lost] == [
        "Then the total is 2",
        "* the lines are | tea | 2 |",
    ]


@pytest.mark.parametrize(
    ("path", "content", "why"),
    [
        (FILE, b"def test_cart(:\n", "line 1: "),
        (FILE, b"\n\n\nassert a == '\xf1'", "utf-8"),
        (FILE, b"assert " + b"a + " * 900 + b"a", "nested too deeply"),
        ("a.feature", b"Then what", "got 'Then what'"),
    ],
    ids=["syntax", "encoding", "depth", "gherkin"],
)
def test_a_file_that_cannot_be_parsed_is_named_and_not_taken_for_empty(path, content, why):
    before = files({FILE: case(CLAIM), "a.feature": STORY})
    result = review(before, before | {path: content})
    assert result.losses == []
    assert why in result.unreadable_after[path]
    assert f"- [ ] `{path}` was not compared" in checklist(result, "abc")


def test_a_tests_text_stays_text_in_the_checklist():
    result = review(files(case("assert a == '`b` \x1b[2J'")), {})
    assert "- [ ] Removed: `` assert a == '`b` \\x1b[2J' `` at " in checklist(result, "abc")
