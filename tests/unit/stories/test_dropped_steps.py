"""A step that Gherkin would read as description is refused, and prose is not."""

from pathlib import Path

import pytest
from gherkin.dialect import DIALECTS
from gherkin.stream.id_generator import IdGenerator

from trivet.stories.dropped_steps import defined_steps_in_descriptions, mistyped_keywords
from trivet.stories.parsing import parse
from trivet.stories.runner import StepMatcher
from trivet.stories.steps import Definition

DEFINED = ["a full basket", "{int} teas", "カゴがある", "{}"]
MATCHER = StepMatcher([Definition(text, Path("steps.py"), 1, print) for text in DEFINED], Path())


def story(scenario="", rule="", examples="", language="en"):
    words = {kind: spellings[-1] for kind, spellings in DIALECTS[language].items()}
    return (
        f"# language: {language}\n{words['feature']}: Shop\n{words['rule']}: Fair\n{rule}\n"
        f"{words['scenarioOutline']}: Pay\n{scenario}\n{words['then']}it is paid\n"
        f"{words['examples']}:\n{examples}\n|n|\n|2|\n"
    )


def refused(source, *, by_definitions=False):
    feature = parse(source, "a.feature", IdGenerator())["feature"]
    found = mistyped_keywords(feature, source)
    if by_definitions:
        found = defined_steps_in_descriptions(feature, source, MATCHER)
    return [source.split("\n")[violation.line - 1] for violation in found]


@pytest.mark.parametrize("before", ["", "It is about paying.\n", "About paying\n\n"])
@pytest.mark.parametrize(
    "start",
    [
        *("Given\u00a0", "Given\t", "Given: ", "Given:", "Given\u3000", "Given\u200b", "*\t"),
        *("\u200bGiven ", "\ufeffGiven ", "given ", "GIVEN ", "but ", "Gvien ", "Givn ", "Goven "),
        *("Givven ", "Wehn ", "Thenn ", "Adn ", "G\u0456ven "),
    ],
)
def test_a_mistyped_keyword_is_refused_by_its_text(before, start):
    assert refused(story(f"{before}{start}an empty till")) == [f"{start}an empty till"]


@pytest.mark.parametrize("line", ["Gvien the shop is open.", "Gvien these users:", "Wehn I pay!"])
def test_a_slip_is_refused_in_a_step_that_ends_as_a_sentence_does(line):
    assert refused(story(line)) == [line]


def test_in_every_language_a_keyword_needs_its_plain_space_and_its_case():
    for language, dialect in DIALECTS.items():
        steps = tuple(
            word for kind in ("given", "when", "then", "and", "but") for word in dialect[kind]
        )
        keyword = dialect["given"][-1]
        spellings = [
            keyword.replace(" ", "\u00a0"),
            keyword.swapcase(),
            f"\u200e{keyword}",
            "Given ",
        ]
        for line in (f"{start}till" for start in spellings):
            if not line.startswith(steps):
                assert refused(story(line, language=language)) == [line], language


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("fr", "Lorsqu\u2019il paie"),
        ("fr", "Étant donne un panier"),
        ("de", "Angenomen ein Korb"),
        ("es", "Daod un carro"),
        ("ru", "Допутсим есть корзина"),
    ],
)
def test_a_slip_in_another_language(language, line):
    assert refused(story(line, language=language)) == [line]


@pytest.mark.parametrize("heading", ["Backgroud:", "Background", "Senario Outline: Pay twice"])
def test_a_mistyped_heading_would_drop_all_its_steps(heading):
    assert refused(story(rule=f"It is fair.\n{heading}\nGiven an empty till")) == [heading]


def test_a_step_on_the_line_of_its_background():
    line = "Background: Given an empty till"
    assert refused(story(rule=line)) == [line]


@pytest.mark.parametrize(
    "place",
    [
        {"scenario": "a full basket"},
        {"scenario": "Givena full basket"},
        {"scenario": "Give a full basket"},
        {"scenario": "Dado <n> teas"},
        {"scenario": "1. Given a full basket"},
        {"scenario": "About paying\ngiven a full basket"},
        {"scenario": "前題カゴがある", "language": "ja"},
        {"rule": "It is fair.\nGiven a full basket"},
        {"examples": "And a full basket"},
    ],
    ids=str,
)
def test_a_line_that_a_definition_matches_is_refused_whatever_its_keyword(place):
    line = next(iter(place.values())).split("\n")[-1]
    assert refused(story(**place), by_definitions=True) == [line]


PROSE = [
    "The buyer pays",
    "They pay cash",
    "Gives the total",
    "Ten teas cost more",
    "Any buyer may pay",
    "Whenever it rains",
    "Android users too",
    "Then, the till opens.",
    "*Note* the **price**",
    "This needs a full basket.",
    "It is shown\nwhen the buyer has\na full basket",
    "Covers:\n- a full basket\n- 2 teas",
    "Note:\nwhen it rains, nobody pays.",
    "| a | table |",
]


@pytest.mark.parametrize("by_definitions", [False, True])
def test_prose_is_not_refused(by_definitions):
    in_a_rule = "When a buyer pays, it opens\nBackground\nWhen we began there\nwere no tills."
    sources = [story(text) for text in PROSE]
    sources += [story(rule=f"{in_a_rule}\n* a full basket", examples="When the card is valid")]
    sources += [story("Peor caso posible.", language="es"), story("È un caso", language="it")]
    assert [line for one in sources for line in refused(one, by_definitions=by_definitions)] == []
