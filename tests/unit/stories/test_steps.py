from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from types import ModuleType
from typing import Literal

import pytest
from pydantic import BaseModel, Field, RootModel
from typing_extensions import TypeAliasType

from trivet import ConfigError, World, given, parameter_type
from trivet.stories.arguments import (
    InvalidArgument,
    SignatureMismatch,
    fit,
    from_doc_string,
    from_table,
    from_text,
)
from trivet.stories.runner import StepMatcher
from trivet.stories.steps import declared_in, new_world

DAY = date(2025, 3, 1)


class Line(BaseModel):
    item: str
    count: int = 1


class Priced(BaseModel, strict=True):
    price: int = Field(5, validation_alias="unit price")


Lines = RootModel[list[Line]]


@dataclass
class Point:
    x: int


class Shop(World):
    total: int
    basket: list[str] = []  # noqa: RUF012 (each World gets a copy)


class Depot(World):
    shelf: str


def module(source, **names):
    made = ModuleType("steps")
    vars(made).update(given=given, parameter_type=parameter_type, Shop=Shop, **names)
    exec(compile(source, "steps.py", "exec"), vars(made))
    return made


def matcher(source):
    return StepMatcher(declared_in([module(source)]), Path.cwd())


def test_a_world_is_fresh_and_names_what_was_not_set():
    new_world([Shop], DAY).basket.append("tea")
    world = new_world([Shop], DAY)
    assert (world.basket, world.today) == ([], DAY)
    with pytest.raises(AttributeError, match=r"No step has set Shop\.total"):
        _ = world.total
    with pytest.raises(AttributeError, match="Did you mean 'total'"):
        _ = world.totl


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("total", "3", "Shop.total cannot be set to '3': Input should be a valid integer"),
        ("totl", 3, "Shop has no field 'totl'"),
        ("today", DAY, "Shop.today cannot be set"),
    ],
)
def test_a_world_refuses(name, value, reason):
    with pytest.raises((TypeError, AttributeError), match=reason):
        setattr(new_world([Shop], DAY), name, value)


def test_steps_that_ask_for_different_worlds_share_one():
    world = new_world([World, Shop, Depot], DAY)
    world.total, world.shelf = 3, "top"
    assert isinstance(world, Shop)
    assert isinstance(world, Depot)
    assert (world.total, world.shelf) == (3, "top")


@pytest.mark.parametrize(
    ("rows", "hint", "value"),
    [
        ([["item", "count"], ["tea", "2"]], list[Line], [Line(item="tea", count=2)]),
        ([["item", "count"], ["tea", ""]], list[Line] | None, [Line(item="tea")]),
        ([["item", "tea"], ["count", "2"]], Line, Line(item="tea", count=2)),
        ([["item"], ["tea"]], Lines, Lines([Line(item="tea")])),
        ([["item"], ["tea"]], TypeAliasType("Order", list[Line]), [Line(item="tea")]),
        ([["unit price"], ["2"], [""]], list[Priced], [Priced(**{"unit price": 2}), Priced()]),
        ([["x"], ["1"]], list[Point], [Point(1)]),
        ([["a", "1"]], dict[str, int], {"a": 1}),
        ([["a"], ["1"]], list[dict[str, str]], [{"a": "1"}]),
        ([["1"], ["2"]], list[int], [1, 2]),
        ([["1", "a"]], list[tuple[int, str]], [(1, "a")]),
        ([["1", "a"]], list, [["1", "a"]]),
    ],
)
def test_the_type_says_how_a_table_is_read(rows, hint, value):
    assert from_table(rows, hint) == value


@pytest.mark.parametrize(
    ("rows", "hint", "reason"),
    [
        ([["item", "count"], ["tea", "two"]], list[Line], "row 2, count: .*integer.*found 'two'"),
        ([["item", "cuont"], ["tea", "2"]], list[Line], "row 2, cuont: Extra inputs"),
        ([["count"], ["2"]], list[Line], "row 2, item: Field required"),
        ([["item", "item"], ["a", "b"]], list[Line], "names 'item' twice"),
        ([["a", "b", "c"]], Line, "must have two columns"),
        ([["1", "2"]], list[int], "must have one column"),
    ],
)
def test_a_table_is_refused(rows, hint, reason):
    with pytest.raises(InvalidArgument, match=reason):
        from_table(rows, hint)


def test_doc_strings_and_values_are_validated():
    assert from_doc_string("{}", "json", str) == "{}"
    assert from_doc_string('{"item": "tea"}', None, Line) == Line(item="tea")
    assert from_doc_string("item: tea", "YAML", Line) == Line(item="tea")
    assert from_doc_string("[1]", None, Sequence[int]) == [1]
    assert from_text("day", "2025-03-01", date) == DAY
    with pytest.raises(InvalidArgument, match="Invalid JSON"):
        from_doc_string("item: tea", None, Line)
    with pytest.raises(InvalidArgument, match="is not valid YAML"):
        from_doc_string("item: [", "yaml", Line)
    with pytest.raises(InvalidArgument, match=r"(?s)`size` does not match.*'S' or 'M'"):
        from_text("size", "XL", Literal["S", "M"])


def fitted(source, kinds):
    return fit(module(source).step, kinds, {"page"}.__contains__)


def test_parameters_may_stand_in_any_order():
    found = fitted("def step(n: 'int', page: 'Unseen', w: 'Shop', table, k=1): ...", ["int"])
    assert (found.values, found.fixtures, found.worlds) == ({"n": int}, ["page"], {"w": Shop})
    assert list(found.attachments) == ["table"]


@pytest.mark.parametrize(
    ("source", "kinds", "reason"),
    [
        ("def step(page): ...", ["int"], "gives: 1. Parameters for them: none. Fixtures: page"),
        ("def step(world, a, b): ...", ["int"], "gives: 1. Parameters for them: a, b"),
        ("def step(pgae): ...", [], "gives: 0. Parameters for them: pgae"),
        ("def step(n: str): ...", ["int"], "is a number, but `n` is a str"),
        ("def step(n: 'Nothing'): ...", ["int"], "an unknown type for `n`"),
        ("def step(*values): ...", ["int"], "passed by name"),
        ("async def step(): ...", [], "is async"),
        ("def step(): yield", [], "is a generator"),
    ],
)
def test_a_function_does_not_fit(source, kinds, reason):
    with pytest.raises(SignatureMismatch, match=reason):
        fitted(source, kinds)


def test_a_function_hides_no_earlier_one_of_its_name():
    found = matcher("@given('a {word}')\ndef _(x): ...\n@given('a b')\ndef _(): ...")
    assert [match.definition.line for match in found.matches("a b")] == [1, 3]


def test_an_imported_step_brings_its_parameter_types_and_no_other_step():
    shared = module(
        "parameter_type('size', '(S|M)(all)?')\n"
        "@given('size {size}')\ndef one(x): ...\n@given('other')\ndef two(): ..."
    )
    found = StepMatcher(declared_in([module("", one=shared.one)]), Path.cwd())
    assert found.values(found.matches("size Sall")[0]) == ["Sall"]
    assert found.matches("other") == []
    assert len(declared_in([module("", shared=shared)])) == 3


def test_an_expression_that_cucumber_refuses():
    [finding] = matcher("\n@given('a {colour}')\ndef step(x): ...").findings
    assert str(finding).startswith("steps.py:2: step-definition")
    assert "Call trivet.parameter_type(name, pattern) for 'colour'" in finding.message


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("@given\ndef step(): ...", "takes a Cucumber expression"),
        ("@given('x')\nclass Step: ...", "plain function"),
        ("parameter_type('a b', 'x')", "with letters"),
        ("parameter_type('a', '(')", "not a valid regex"),
        ("parameter_type('a', '(?P<x>y)')", "named groups"),
    ],
)
def test_a_mistaken_declaration(source, reason):
    with pytest.raises(ConfigError, match=reason):
        module(source)


@pytest.mark.parametrize(
    "text",
    ['I buy 2 "teas" and 3 at 1.5', "a (b) c/d {e} 100%", "C:\\temp (1)", "pass", "42", "año ½"],
)
def test_a_pasted_snippet_defines_its_step(text):
    step = {"text": text, "type": "Context", "argument": {"dataTable": {}, "docString": {}}}
    pasted = matcher(matcher("").snippet(step))
    [match] = pasted.matches(text)
    kinds = [each.parameter_type.name for each in match.arguments]
    signature = fit(match.definition.function, kinds, lambda _: False)
    assert list(signature.attachments) == ["table", "doc_string"]
