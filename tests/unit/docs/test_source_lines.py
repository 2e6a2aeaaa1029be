"""A finding names the line that caused it, or no line."""

import pytest
from support.docs import chart, fence

from trivet import ConfigError
from trivet.docs.crawl.observation import Observation
from trivet.docs.rules.diagrams import diagram_findings
from trivet.docs.site.build import Build
from trivet.docs.site.build_output import mkdocs_warning, place_of
from trivet.docs.site.link_targets import Target
from trivet.docs.site.match_sources import match_sources
from trivet.docs.site.pages import SitePage
from trivet.docs.site.server import ServedSite
from trivet.docs.site.source_lines import PageSource, SourceFinder
from trivet.docs.site.url_lines import UrlFinder
from trivet.hosting.static_site import StaticSite
from trivet.renderers.mermaid.markdown_fences import fences_in
from trivet.renderers.mermaid.rules import Diagram

LOCAL = "http://127.0.0.1:1/shop/"
IMAGE = '<img src="a.png">'


def finder_for(project, files, name="orders.md", config="mkdocs.yml"):
    root = project.write({"docs/returns.md": "", "docs/a.png": "", **files}).root
    pages = [
        SitePage(f"/{file.stem}/", root / "site/page.html", PageSource(files=[file]))
        for file in (root / "docs" / name, root / "docs/returns.md")
    ]
    site = StaticSite(root=root / "site", prefix="/shop/")
    served = ServedSite(LOCAL, "https://example.com/shop/", site)
    sources = SourceFinder(config and root / config, (), [])
    return UrlFinder(served, sources, pages, root / "docs"), pages[0]


def line_of(place):
    return place.source and place.source.line


@pytest.mark.parametrize(
    "decoy",
    [
        f"```html\n{IMAGE}\n```",
        f"- Item\n\n    ~~~\n    {IMAGE}\n    ~~~",
        f"Text\n\n    {IMAGE}",
        f"Write `{IMAGE}` or ``{IMAGE}``.",
        f"<!--\n{IMAGE}\n-->",
        '<pre>&lt;img src="a.png"&gt;</pre>',
        "The file a.png",
        '<img src="data.png"> <img src="old/a.png"> <img src="a.png.webp">',
        "![MkDocs makes this ../a.png](a.png)",
        '<a href="a.png">A link loads nothing</a>',
    ],
)
def test_a_request_is_not_blamed_on_a_sample_or_a_similar_name(user_project, decoy):
    files = {"docs/orders.md": f"# Orders\n\n{decoy}\n\n{IMAGE}", "docs/none.md": f"#\n\n{decoy}"}
    lines, page = finder_for(user_project, files)
    assert line_of(lines.load(page, f"{LOCAL}orders/a.png")) == decoy.count("\n") + 5
    lines, page = finder_for(user_project, files, "none.md")
    assert line_of(lines.load(page, f"{LOCAL}none/a.png")) is None


@pytest.mark.parametrize(
    "written",
    [
        '![A](<b c.png> "Title")',
        "[![A](b%20c.png)](returns.md)",
        "[image]: b%20c.png",
        "<img srcset='a.png 1x, b%20c.png 2x'>",
        '<p style="background: url(/shop/orders/b%20c.png?v=1)">',
        "<script>fetch(`https://example.com/shop/orders/b%20c.png`)</script>",
        "    <video poster=b%20c.png>",
    ],
)
def test_each_way_to_load_a_file_is_found(user_project, written):
    lines, page = finder_for(user_project, {"docs/orders.md": f"\ufeff!!! note\r\n\r\n{written}"})
    assert line_of(lines.load(page, f"{LOCAL}orders/b%20c.png")) == 3


def test_a_request_that_no_page_spells_is_found_in_the_configuration_or_a_style_sheet(user_project):
    css = "/* url(../b.png) */\np { background: url('../b.png') }"
    config = "# js/a.js\nextra_javascript:\n  - lib/js/a.js\n  - js/a.js\n  - https://cdn.example/a"
    files = {"mkdocs.yml": config, "docs/css/a.css": css, "site/css/a.css": css}
    lines, page = finder_for(user_project, {"docs/orders.md": "", **files})

    found = [lines.load(page, url) for url in (f"{LOCAL}js/a.js", "https://cdn.example/a")]
    assert [(place.source.file, place.source.line) for place in found] == [
        *(("mkdocs.yml", 4), ("mkdocs.yml", 5))
    ]
    place = lines.load(page, f"{LOCAL}b.png")
    assert (place.source.file, place.source.line) == ("docs/css/a.css", 2)


@pytest.mark.parametrize(
    ("name", "config", "text", "path", "fragment"),
    [
        ("orders.md", "mkdocs.yml", "[a](returns.md)\n[b](returns)", "/shop/orders/returns", ""),
        ("orders.md", "mkdocs.yml", "[a](returns.md#a)\n[b](returns.md#b)", "/shop/returns/", "b"),
        ("orders.md", "mkdocs.yml", "[a](#ab)\n[b](#a)", "/shop/orders/", "a"),
        ("orders.md", "mkdocs.yml", "[a](http://[)\n<https://example.com/shop/b>", "/shop/b", ""),
        ("orders.mdx", None, '{/* [a](/gone) */}\n<Link to="/gone">', "/shop/gone", ""),
        ("orders.md", None, "[a](./gone-too)\n[b](./gone.md)", "/shop/gone.html", ""),
        ("orders.rst", None, "``a <../b>`_``\n`b <../b>`_", "/shop/b", ""),
    ],
)
def test_a_link_is_found_by_where_it_leads(user_project, name, config, text, path, fragment):
    lines, page = finder_for(user_project, {f"docs/{name}": text}, name, config)
    assert line_of(lines.link(page, Target(path, fragment, exists=False))) == 2


def test_restructured_text_has_samples_and_comments_too(user_project):
    image = ".. image:: ../b.png"
    text = f"Write::\n\n  {image}\n\n.. code-block:: rst\n\n  {image}\n\n..\n  {image}\n\n{image}"
    lines, page = finder_for(user_project, {"docs/orders.rst": text}, "orders.rst", None)
    assert line_of(lines.load(page, f"{LOCAL}b.png")) == 12


@pytest.mark.parametrize(
    ("markdown", "line"),
    [
        ("```js\nstart()\n```\nCall start() so:\n<script>\nrestart()\n  start()\n</script>", 7),
        ("<script>\nstart()\n</script>\n<script>start()</script>", None),
    ],
)
def test_an_inline_scripts_line_is_named_only_if_it_is_certain(tmp_path, markdown, line):
    (tmp_path / "a.md").write_text(markdown)
    page = PageSource(files=[tmp_path / "a.md"])
    assert line_of(SourceFinder(None, (), []).script_line(page, "  start()")) == line


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("Doc file 'a.md' contains a link 'b.md', but the target is not found.", 3),
        ("Error reading page 'a.md': Snippet at path 'c.txt' could not be found", 4),
        ("Error reading page 'a.md': 'en' KeyError: 'en'", None),
        ("KeyError: 'nav'", None),
        ("A reference to 'b.md' is included in the 'nav' configuration, which is not found", 3),
    ],
)
def test_a_builds_message_is_placed_by_the_path_that_it_quotes(tmp_path, message, line):
    (tmp_path / "a.md").write_text('Open b.md\n[A](ab.md)\n[B](b.md)\n--8<-- "c.txt"')
    (tmp_path / "mkdocs.yml").write_text("nav:\n  - ab.md\n  - b.md")
    sources = SourceFinder(tmp_path / "mkdocs.yml", (), [])
    assert line_of(place_of(mkdocs_warning(message, tmp_path), sources)) == line


def diagram_verdicts(tmp_path, markdown, diagrams):
    (tmp_path / "a.md").write_text(markdown)
    fences = [one.text for one in fences_in(markdown)]
    page = SitePage("/a/", tmp_path, PageSource(files=[tmp_path / "a.md"], fences=fences))
    sources = Build(folder=tmp_path, port=1).sources()
    found = diagram_findings(page, Observation(diagrams=diagrams), sources)
    return [(one.code, one.source and one.source.line) for one in found]


def drawn(source):
    return Diagram(state="drawn", source=source, size=(90, 90), has_nodes=True)


SEQUENCE = "sequenceDiagram\n  Ann->>Bo: pay\n  Bo->>Ann: receipt"
MINDMAP = "mindmap\n  Shop\n    Orders"
ALTERED = [("diagram-altered", 3)]


@pytest.mark.parametrize(
    ("markdown", "diagram", "verdicts"),
    [
        (fence(SEQUENCE), drawn(SEQUENCE), []),
        (fence(SEQUENCE), drawn(SEQUENCE.replace("\n  ", "\n")), []),
        (fence(SEQUENCE), drawn(SEQUENCE.replace("\n ", "")), ALTERED),
        (fence(SEQUENCE), Diagram(state="refused", source=SEQUENCE.replace("\n ", "")), ALTERED),
        (fence(SEQUENCE), Diagram(state="refused", source=SEQUENCE), [("diagram-syntax", 3)]),
        (f'<div class="mermaid">{SEQUENCE}</div>', drawn(SEQUENCE.replace("\n ", "")), ALTERED),
        (fence(MINDMAP), drawn("mindmap\nShop\nOrders"), ALTERED),
        (fence(MINDMAP), drawn(MINDMAP), []),
        (fence("graph LR;\nA-->B;\nB-->C"), drawn("graph LR; A-->B; B-->C"), []),
        (f"```text\n{SEQUENCE}\n```", drawn(SEQUENCE.replace("\n ", "")), []),
        (
            "A hook adds it.",
            Diagram(state="undrawn", source="pie"),
            [("diagram-not-rendered", None)],
        ),
    ],
)
def test_a_diagram_is_compared_with_what_its_author_wrote(tmp_path, markdown, diagram, verdicts):
    assert diagram_verdicts(tmp_path, f"# A\n\n{markdown}", [diagram]) == verdicts


def test_each_broken_diagram_has_its_own_line(tmp_path):
    diagrams = [Diagram(state="code", source=chart(name)) for name in "ABA"]
    markdown = "".join(fence(diagram.source) for diagram in diagrams)
    assert [line for _, line in diagram_verdicts(tmp_path, markdown, diagrams)] == [1, 6, 11]


def test_built_pages_are_matched_with_their_sources(user_project):
    expected = {
        "docs/index.html": "README.md",
        "docs/intro/index.html": "01-intro.mdx",
        "docs/api.html": "api.rst",
        "docs/guide/index.html": "guide/guide.md",
        "docs/guide/by-id/index.html": "guide/a.md",
        "docs/by-slug/index.html": "guide/b.md",
        "blog/intro/index.html": None,
    }
    files = {f"site/{name}": "" for name in expected}
    files |= {f"src/{name}": "" for name in (*filter(None, expected.values()), "node_modules/a.md")}
    files |= {
        "src/guide/a.md": "---\nid: by-id\n---",
        "src/guide/b.md": "---\nslug: '/by-slug'\n---",
    }
    root = user_project.write(files).root

    found = match_sources(root / "src", root / "site")
    assert {name: source.files for name, source in found.items()} == {
        name: (root / "src" / file,) for name, file in expected.items() if file
    }


@pytest.mark.parametrize(("folder", "reason"), [(".", "do not match"), ("doc", "no folder")])
def test_a_folder_that_is_not_the_sources_is_refused(user_project, folder, reason):
    names = ["README.md", "docs/index.md", "docs/a.md", "site/index.html", "site/a.html"]
    root = user_project.write(dict.fromkeys(names, "")).root
    with pytest.raises(ConfigError, match=reason):
        match_sources(root / folder, root / "site")
