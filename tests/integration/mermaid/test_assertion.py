import pytest

import trivet

KINDS = {
    'flowchart LR\n A[Syntax error in text] --> B["Retry<br/>later"]': "Retry later",
    "sequenceDiagram\n Shopper->>Till: pay<br/>now": "pay now",
    'pie\n "Card": 3': "Card",
    "gantt\n dateFormat YYYY-MM-DD\n Stock :a1, 2026-01-01, 30d": "Stock",
}
DRAW = """async (sources) => {
    document.body.replaceChildren();
    for (const [index, source] of sources.entries()) {
        const host = document.createElement("div");
        host.className = "mermaid";
        const { svg } = await mermaid.render(`m${index}`, source);
        host.attachShadow({ mode: "closed" }).innerHTML = svg;
        document.body.append(host);
    }
}"""


@pytest.fixture(scope="module")
def tab(chromium):
    with chromium.new_page(offline=True) as page:
        page.add_script_tag(path=trivet.pinned_mermaid())
        yield page


def codes(page, expected):
    with pytest.raises(trivet.CheckFailed) as failure:
        trivet.assert_diagrams(page, expected, timeout=0.1)
    return [finding.code for finding in failure.value.findings]


def test_it_reads_each_kind_of_label_through_a_closed_shadow_root(tab):
    tab.evaluate(DRAW, list(KINDS))
    expected = [[label] for label in KINDS.values()]
    trivet.assert_diagrams(tab, expected)
    assert codes(tab, expected[1:]) == ["diagram-undeclared"]
    assert codes(tab, [["Retry"], *expected[1:]]) == ["diagram-label"]


def test_an_empty_graph_is_no_diagram(tab):
    tab.evaluate(DRAW, ["flowchart LR"])
    assert codes(tab, [[]]) == ["diagram-degenerate"]


def test_one_flat_list_of_labels_is_refused(tab):
    with pytest.raises(TypeError, match="one list of labels for each diagram"):
        trivet.assert_diagrams(tab, ["Basket"])
