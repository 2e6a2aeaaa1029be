import pytest

from trivet.renderers.mermaid import syntax_errors
from trivet.renderers.mermaid.library import mermaid_file_at, newer_major
from trivet.renderers.mermaid.markdown_fences import fences_in


@pytest.mark.parametrize(
    ("markdown", "line"),
    [
        ("```mermaid\npie\n```", 1),
        ("\r\n``` Mermaid\r\npie\r\n```", 2),
        ("~~~~mermaid\npie\n~~~~", 1),
        ("```{ .wide .mermaid }\npie\n```", 1),
        ("> ```mermaid\n> pie\n> ```", 1),
        ("1. ```mermaid\n   pie\n   ```", 1),
        ('=== "Tab"\n\n    !!! note\n\n        ```mermaid\n        pie\n        ```', 5),
        ("```python\nx\n```\n```mermaid\npie", 4),
    ],
)
def test_a_fence_is_found_however_it_is_spelled(markdown, line):
    assert [(fence.line, fence.text) for fence in fences_in(markdown)] == [(line, "pie")]


@pytest.mark.parametrize(
    "markdown",
    [
        "````markdown\n```mermaid\npie\n```\n````",
        "~~~\n```mermaid\npie\n```\n~~~",
        "Write:\n\n    ```mermaid\n    pie\n    ```",
        "- Write:\n\n        ```mermaid\n        pie\n        ```",
        "<!--\n```mermaid\npie\n```\n-->",
        "```mermaid-example\npie\n```",
        "```mermaid``` is the fence",
    ],
)
def test_a_quoted_example_is_no_fence(markdown):
    assert fences_in(markdown) == []


ERROR_OF_13 = (
    "Error at line 5, column 4: Expected `]`, got `(`; put the label in quotes.\n"
    "5 |   C[(x\n  |    ^\nExpected: `]`"
)


def test_mermaid_13_counts_every_line_whether_or_not_the_source_was_trimmed():
    body = "title: T\n---\nflowchart LR\n  C[(x\n  D"
    assert syntax_errors.line_of(ERROR_OF_13, f"---\n{body}") == 4
    assert syntax_errors.line_of(ERROR_OF_13, f"\n\n---\n{body}") == 6
    assert syntax_errors.line_of(ERROR_OF_13, "\n\nflowchart LR\n  A\n  C[(x\n  D\n  E") == 4


def test_the_default_version_gives_way_only_to_a_theme_that_asks_for_a_newer_one(tmp_path):
    for major in (10, 11, 14):
        bundle = tmp_path / f"{major}/assets/javascripts/bundle.1.min.js"
        bundle.parent.mkdir(parents=True)
        bundle.write_text(f'load("https://unpkg.com/mermaid@{major}/dist/mermaid.min.js")')
    assert newer_major([tmp_path / "10", tmp_path / "11", tmp_path / "absent"]) is None
    assert newer_major([tmp_path / "11", tmp_path / "14"]) == "14"


def test_mermaids_line_is_counted_past_what_it_strips():
    source = "---\ntitle: T\n---\n%%{init: {}}%%\nflowchart LR\n  %% note\n  A --> B\n  C[(]"
    assert syntax_errors.line_of("Parse error on line 3:", source) == 7
    assert syntax_errors.line_of("No diagram type detected", source) is None


@pytest.mark.parametrize(
    ("error", "summary", "hint"),
    [
        (
            "Parse error on line 2:\nExpecting 'TXT', got 'NEWLINE'",
            "line, expecting TXT",
            "Correct",
        ),
        ("Parse error on line 2:\nExpecting 'A', got 'end'", "unexpected 'end'", "keyword"),
        ("No diagram type detected for text: ", "the diagram is empty", "Begin with a type"),
        ("No diagram type detected for text: <code>pie", "no diagram type", "fence_div_format"),
        (ERROR_OF_13, "cannot parse this: Expected `]`, got `(`", "Put the label in quotes."),
        ("No diagram type detected for text: \nTo use a plugin's", "is empty", "Begin with a type"),
        ("Edge limit exceeded. 500 edges", "rejected this diagram: Edge limit", "maxEdges"),
    ],
)
def test_an_error_is_put_in_the_authors_terms(error, summary, hint):
    assert summary in syntax_errors.summary_of(error)
    assert hint in syntax_errors.hint_for(error)


@pytest.mark.parametrize(
    ("url", "spec", "file"),
    [
        ("https://unpkg.com/mermaid@11/dist/mermaid.min.js", "mermaid@11", "mermaid.min.js"),
        ("https://cdn.jsdelivr.net/npm/mermaid", "mermaid@latest", "mermaid.min.js"),
        ("https://unpkg.com/mermaid@10.4.0/dist/flow-1.js", "mermaid@10.4.0", "flow-1.js"),
        ("https://esm.sh/mermaid@11", "mermaid@11", "mermaid.esm.min.mjs"),
        ("https://cdn.example/libs/mermaid/9.1.0/mermaid.js", "mermaid@9.1.0", "mermaid.js"),
        ("https://cdn.example/js/mermaid-8.4.min.js", "mermaid@8.4", "mermaid.min.js"),
    ],
)
def test_an_address_names_a_version_and_a_file(url, spec, file):
    wanted = mermaid_file_at(url)
    assert (wanted.spec, wanted.file) == (spec, f"dist/{file}")


@pytest.mark.parametrize(
    "url",
    [
        "https://api.github.com/repos/mermaid-js/mermaid",
        "https://cdn.example/mermaid-zoom.js",
        "https://unpkg.com/mermaid@8/dist/mermaid.css",
        "https://unpkg.com/mermaid@11/%2e%2e/other.js",
    ],
)
def test_other_addresses_are_not_mermaid(url):
    assert mermaid_file_at(url) is None
