import pytest
from hypothesis import given
from hypothesis import strategies as st

from trivet import ConfigError
from trivet.docs.site.declarations import (
    PageDeclaration,
    read_declarations,
    updated,
    write_declarations,
)
from trivet.renderers.mermaid.rules import Diagram


def read(folder, content):
    (folder / "d.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return {name: entry.diagrams for name, entry in read_declarations(folder / "d.yml").items()}


@pytest.mark.parametrize("page", ["/a b/", "a b", "/a%20b", "a b/index.html", "\\a b\\"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_page_may_be_typed_and_saved_in_any_usual_way(tmp_path, page, encoding):
    content = f"{page}:\r\n\r\n  - [No, 1.10, Envío]\r\n".encode(encoding)
    assert read(tmp_path, content) == {"a b": (("No", "1.10", "Envío"),)}


@pytest.mark.parametrize("content", ["", "# none\n", "{}", "---\n"])
def test_a_file_may_declare_nothing(tmp_path, content):
    assert read(tmp_path, content) == {}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("- a", "d.yml:1: expected a page"),
        ("/a/: Basket", "d.yml:1: /a/: should be a list of diagrams"),
        ("/a/:\n  - [a: b]", "d.yml:2: /a/: quote a label"),
        ("/a/: []\na: []", "d.yml:2: a: line 1 already declares this page"),
        ("[a]: []", "a page must be a path"),
        ("/a/:\n\t- [x]", "d.yml:2: invalid YAML"),
        ("/a/: &x [[a]]\n/b/: *x", "d.yml:2: remove the alias"),
        pytest.param("/a/: " + "[" * 9 + "]" * 9, "the nested list", id="deep"),
        pytest.param("#" * 5_000_001, "larger than 5,000,000 bytes", id="large"),
        (b"/env\xedo/: []", "not UTF-8 text"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, reason):
    with pytest.raises(ConfigError, match=reason):
        read(tmp_path, content)


def test_an_absent_file_is_named_with_the_way_to_write_it(tmp_path):
    with pytest.raises(ConfigError, match="--update"):
        read_declarations(tmp_path / "d.yml")


def test_an_update_keeps_what_it_could_not_see_and_drops_pages_that_are_gone():
    old = {
        name: PageDeclaration(name, (("Old",),)) for name in ("broken", "unchecked", "gone", "bare")
    }
    labels = [["2026"], ["Stock"]]
    gantt = Diagram(state="drawn", source="Stock 2026", size=(99, 99), labels=labels)
    drawn = {"/broken/": [Diagram(state="refused")], "/bare/": [], "/new/": [gantt], "/text/": []}
    new = updated(old, drawn, [*drawn, "/unchecked/"])
    assert {name: entry.diagrams for name, entry in new.items()} == {
        "broken": (("Old",),),
        "unchecked": (("Old",),),
        "bare": (),
        "new": (("Stock",),),
    }


@given(st.lists(st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" "))))
def test_any_label_is_read_as_it_was_written(tmp_path_factory, labels):
    folder = tmp_path_factory.mktemp("d")
    write_declarations(folder / "d.yml", {"a": PageDeclaration("/a/", (tuple(labels),))})
    assert read_declarations(folder / "d.yml")["a"].diagrams == (tuple(labels),)


def test_an_update_keeps_the_comments_above_between_and_below(tmp_path):
    text = "# Top\n/a/:\n  - [Old]\n# Between\n/b/: []\n# Below\n"
    (tmp_path / "d.yml").write_text(text)
    declared = {"a": PageDeclaration("/a/", (("New",),)), "b": PageDeclaration("/b/", ())}
    write_declarations(tmp_path / "d.yml", declared)
    assert (tmp_path / "d.yml").read_text() == text.replace("Old", "New")


COMMENTED = """\
# Top
/a/:  # the shop
  # Drawn by the build.
  - [Basket, Order]  # keep Basket
  - ['No # 2']  # a label with a hash
  # - [Retired]
/b/: []  # none yet
# Below
"""


def rewritten(folder, content, **pages):
    (folder / "d.yml").write_bytes(content)
    declared = {name: PageDeclaration(f"/{name}/", diagrams) for name, diagrams in pages.items()}
    write_declarations(folder / "d.yml", declared)
    return (folder / "d.yml").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "  \n\n"])
def test_an_update_keeps_inline_and_indented_comments(tmp_path, encoding, newline):
    content = COMMENTED.replace("\n", newline).encode(encoding)

    text = rewritten(tmp_path, content, a=(("Basket",), ("No # 2",)), b=())

    assert text == COMMENTED.replace("Basket, Order", "Basket")


@pytest.mark.parametrize(
    ("diagrams", "expected"),
    [
        ([("B",), ("N",), ("A",)], "/a/:\n  - [B]  # b\n  - [N]\n  - [A]  # a\n"),
        ([("A",), ("Renamed",)], "/a/:\n  - [A]  # a\n  - [Renamed]  # b\n"),
        ([("B",)], "/a/:  # a\n  - [B]  # b\n"),
    ],
    ids=["moved", "relabelled", "removed"],
)
def test_a_comment_follows_its_diagram(tmp_path, diagrams, expected):
    content = b"/a/:\n  - [A]  # a\n  - [B]  # b\n"

    assert rewritten(tmp_path, content, a=tuple(diagrams)) == expected


def test_a_file_of_comments_alone_keeps_them_as_its_heading(tmp_path):
    assert rewritten(tmp_path, b"# Top\n", a=()) == "# Top\n/a/: []\n"


def test_a_page_that_is_gone_takes_only_its_own_comments(tmp_path):
    content = b"# Top\n/a/: []  # a\n# Above b\n/b/: [[B]]  # b\n# Above c\n/c/: []\n"

    assert rewritten(tmp_path, content, b=(("B",),)) == "# Top\n# Above b\n/b/:  # b\n  - [B]\n"
