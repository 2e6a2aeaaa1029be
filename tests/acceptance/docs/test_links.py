"""Links as a browser resolves them, in whole and in partial scans."""

import json

import pytest
from support.docs import chart, config, document, fence, scan
from support.project import Project

BY_SCRIPT = """<p></p><script>
    document.querySelector("p").id = "added";
    const host = document.body.appendChild(document.createElement("div"));
    const root = host.attachShadow({mode: "closed"});
    root.innerHTML = '<svg><a xlink:href="from-a-script.html"><text>Go</text></a></svg>';
    const URL = "a page's own variable";
    history.replaceState(null, "", "a/route");
</script>"""
PAGES = {
    "a": """<link rel="stylesheet" href="/shop/style.css">
        <a href="b#added">1</a> <a href="b.html#named">2</a> <a href="b.html#gone">3</a>
        <a href="gone/">4</a> <a href="https://other.example/?a=1">5</a> <a href="../blog/">6</a>
        <a href="#close" role="button">7</a> <a href="fr/" hreflang="fr">8</a>
        <a href="mailto:shop@example.com">9</a> <a href="http://[">10</a> <a>11</a>""",
    "b": f'<base href="/shop/"><a name="named" href="gone">1</a>{BY_SCRIPT}',
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {f"out/{name}.html": document(body) for name, body in PAGES.items()}
    files |= {"out/style.css": "", "src/a.md": "# A\n\n[4](gone/)", "src/b.md": ""}
    return Project(tmp_path_factory.mktemp("links")).write(files)


@pytest.fixture(scope="module")
def whole(project):
    return scan(project, "out", "--sources", "src", "--jobs", "1")


def test_each_broken_target_is_one_error(whole):
    assert whole.status == 1
    assert {finding["severity"] for finding in whole.report["findings"]} == {"error"}
    assert {(f["code"], f["subject"], *f["pages"]) for f in whole.report["findings"]} == {
        ("dead-link", "/shop/gone", "/a.html", "/b.html"),
        ("dead-link", "/shop/from-a-script.html", "/b.html"),
        ("dead-anchor", "/b.html#gone", "/a.html"),
    }
    assert whole.place("dead-link", "/a.html") == "src/a.md:3"


def test_links_that_leave_the_site_are_listed(whole):
    assert whole.report["external_links"] == [
        {"url": "/blog/", "pages": ["/a.html"]},
        {"url": "https://other.example/?a=1", "pages": ["/a.html"]},
    ]


@pytest.mark.slow
def test_shards_load_each_others_pages_and_add_up_to_the_whole(project, whole):
    for part in "12":
        options = ("--sources", "src", "--shard", f"{part}/2", "--json", f"{part}.json")
        status = project.trivet("docs", "out", *options).returncode
        assert status == bool(json.loads((project.root / f"{part}.json").read_text())["findings"])
    project.trivet("report", "1.json", "2.json", "--json", "all.json")
    assert json.loads((project.root / "all.json").read_text()) == whole.report


def test_a_strict_builds_warnings_hide_nothing_and_are_not_repeated(user_project):
    index = """\
        `[Gone](gone.md)`

        [Gone](gone.md) and [lost](lost/)
        [Added](orders.md#added)
        [Absent](orders.md#absent)
        ![Logo](logo.png)
    """
    script = '<p class="a"></p><script>document.querySelector("p.a").id = "added"</script>\n\n'
    settings = ("validation: {anchors: warn}", "unknown_setting: 1", "hooks: [join.py]")
    user_project.write(
        {
            "mkdocs.yml": config(*settings),
            "join.py": "def on_page_content(html, **_): return ' '.join(html.split())",
            "docs/index.md": index,
            "docs/orders.md": script + fence(chart("Basket") + "\n  B --> C"),
            "empty.yml": "# Nothing yet\n",
        }
    )
    result = scan(user_project, "--check", "links", "--declarations", "empty.yml", "--jobs", "1")

    findings = [f for f in result.report["findings"] if f["code"] != "external-runtime"]
    assert sorted((f["code"], f["severity"], *f["source"].values()) for f in findings) == [
        *(("build-failed", "error", "docs/index.md", line) for line in (3, 4, 5, 6)),
        ("build-failed", "error", "mkdocs.yml", 4),
        ("dead-link", "error", "docs/index.md", 3),
        ("declarations-empty", "warning", "empty.yml", 1),
        ("diagram-altered", "error", "docs/orders.md", 3),
    ]
    working = [f["source"]["line"] for f in findings if "works in the browser" in f["hint"]]
    assert working == [4]
    assert result.finding("diagram-altered")["hint"].endswith("mkdocs.yml:5: `hooks: [join.py]`.")
