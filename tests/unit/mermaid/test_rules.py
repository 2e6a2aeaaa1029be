import pytest

from trivet.renderers.mermaid.rules import Diagram, differences, problem_in


def drawn(*labels, **changes):
    sound = {"state": "drawn", "size": (200, 80), "view_box": (200, 80)}
    return Diagram(**{**sound, "labels": [[label] for label in labels], **changes})


@pytest.mark.parametrize(
    ("diagram", "code", "words"),
    [
        (Diagram(state="code"), "diagram-shown-as-code", "code block"),
        (Diagram(state="undrawn"), "diagram-not-rendered", "never drew"),
        (Diagram(state="refused"), "diagram-syntax", "error image"),
        (Diagram(state="refused", was_hidden=True), "diagram-degenerate", "while it was hidden"),
        (drawn(), "diagram-degenerate", "empty"),
        (drawn("A", view_box=(16, 16)), "diagram-degenerate", "laid out with no size"),
        (drawn("A", size=(400, 15), view_box=(400, 400)), "diagram-degenerate", "15 by 15"),
        (drawn("Maximum text size in diagram exceeded"), "diagram-degenerate", "notice"),
    ],
)
def test_each_fault_has_its_code(diagram, code, words):
    fault = problem_in(diagram)
    assert fault.code == code
    assert words in fault.message


def test_a_notice_that_the_author_wrote_is_a_label():
    assert problem_in(drawn("Unsupported markdown", source="A[Unsupported markdown]")) is None


@pytest.mark.parametrize(
    ("diagrams", "expected"),
    [
        ([drawn("New"), drawn("A"), drawn("B")], [("diagram-undeclared", 0)]),
        ([drawn("B")], [("diagram-missing", None)]),
        ([drawn("A"), drawn("Bee")], [("diagram-label", 1)]),
        ([drawn("A"), Diagram(state="refused")], []),
    ],
)
def test_one_difference_is_one_fault(diagrams, expected):
    assert [(f.code, f.diagram) for f in differences(diagrams, [["A"], ["B"]])] == expected
