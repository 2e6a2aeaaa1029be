"""Generates the pages, diagrams, tests and stories that the `features` benchmark works on."""

from pathlib import Path

from benchmarks.site import FLOWCHART, OTHER_KINDS

_CONTROLS_A_ROW = 5
_TESTS_A_FILE = 25
_CASES_A_STORY = 4
_STEP_DEFINITIONS = 100

# Buttons show the focus with a shadow, as Bootstrap's do, which only a screenshot can confirm.
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Orders</title>
<style>
  body {{ font: 16px sans-serif; }}
  td {{ padding: 8px; }}
  tr:nth-child(even) {{ background: #f2f4f8; }}
  button, input, select {{ min-height: 26px; min-width: 26px; }}
  button {{ transition: box-shadow 0.15s; }}
  button:focus-visible {{ outline: 0; box-shadow: 0 0 0 4px #0d6efd80; }}
</style>
<main><h1>Orders</h1><table>{rows}</table></main></html>
"""
_ROW = """<tr><th scope="row"><a href="#order-{0}">Order {0}</a></th>
<td><label><input type="checkbox" id="paid-{0}"> Paid</label></td>
<td><input id="note-{0}" aria-label="Note for order {0}"></td>
<td><select aria-label="Carrier of order {0}"><option>Post<option>Courier</select></td>
<td>Three tins of tea, packed and waiting…</td><td><button>Cancel order {0}</button></td></tr>
"""
_TEST = """
@pytest.mark.parametrize("size", ["small", "large"])
def test_order_{0}(page, api, size):
    order = api.post("/orders", json={{"size": size, "number": {0}}})
    assert order.status_code == 201
    page.goto("/orders/{0}")
    shows_heading(page, "Order {0}")
    expect(page.get_by_role("cell", name=size)).to_be_visible()
    expect(page.get_by_test_id("total")).to_have_text("{1}")
"""
_HELPER = """import pytest
from playwright.sync_api import expect

def shows_heading(page, text):
    expect(page.get_by_role("heading")).to_have_text(text)
"""
_STORY = """@story:orders-{0}
Feature: Orders {0}
  A customer orders tea.

  @rule:orders-{0}.placed
  Rule: An order is placed
    The shop must know what to send.
"""
_CASE = """
    @case:order-{0}
    Scenario: Order {0} is placed
      Given shelf {1} holds {0} tins of "tea {0}"
      When shelf {2} holds {0} tins of "coffee {0}"
      Then shelf {3} holds {0} tins of "cocoa {0}"
"""
_STEP = """
@given("shelf {0} holds {{int}} tins of {{string}}")
def shelf_{0}(page, count: int, name: str):
    pass
"""
_PLAIN_TESTS = """import pytest

@pytest.mark.parametrize("number", range({0}))
def test_order(page, number):
    pass
"""


def write_orders_page(folder: Path, controls: int) -> None:
    rows = map(_ROW.format, range(1, controls // _CONTROLS_A_ROW + 1))
    _write(folder / "index.html", _PAGE.format(rows="".join(rows)))


def write_diagrams(folder: Path, count: int) -> None:
    """Each Markdown file has one diagram of each kind."""
    kinds = [FLOWCHART, *OTHER_KINDS]
    for number in range(count // len(kinds)):
        fences = (f"Text.\n\n```mermaid\n{kind}\n```\n" for kind in kinds)
        _write(folder / f"{number}.md", "\n".join(fences).replace("LABEL", f"Service{number}"))


def write_tests(folder: Path, count: int, *, altered: bool) -> None:
    """With `altered`, the first test of each file expects another total."""
    for first in range(0, count, _TESTS_A_FILE):
        tests = [_TEST.format(first + place, "9.50") for place in range(_TESTS_A_FILE)]
        if altered:
            tests[0] = _TEST.format(first, "9.75")
        _write(folder / f"test_orders_{first}.py", _HELPER + "".join(tests))


def write_stories(folder: Path, count: int) -> None:
    for story in range(count):
        text = _STORY.format(story)
        for case in range(story * _CASES_A_STORY, (story + 1) * _CASES_A_STORY):
            text += _CASE.format(case, *((case + step) % _STEP_DEFINITIONS for step in range(3)))
        _write(folder / f"orders_{story}.feature", text)
    steps = map(_STEP.format, range(_STEP_DEFINITIONS))
    _write(folder / "steps/shelves.py", "from trivet import given\n" + "".join(steps))


def write_plain_tests(folder: Path, stories: int) -> int:
    """Write a file for each story, with a test for each case. Return the number of tests."""
    for story in range(stories):
        _write(folder / f"test_orders_{story}.py", _PLAIN_TESTS.format(_CASES_A_STORY))
    return stories * _CASES_A_STORY


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
