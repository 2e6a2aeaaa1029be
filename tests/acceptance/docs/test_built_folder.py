"""Sites from no generator, whose pages misbehave in ways that a reused tab could hide."""

import json
import re

import pytest
from support.docs import BROKEN, CDN, chart, document, scan
from support.listener import Listener
from support.project import Project

DIAGRAM = f'<pre class="mermaid">{chart("Basket")}</pre>'
CLASSIC = f'<script src="{CDN}/dist/mermaid.min.js"></script>'
MANUAL = f"{CLASSIC}<script>mermaid.initialize({{startOnLoad: false}})</script>"
STRANGER = """<script>
    if (localStorage.length || sessionStorage.length || document.cookie || name)
        throw new Error("been here before");
    const mark = () => { localStorage.a = sessionStorage.a = name = "1"; };
    document.cookie = "a=1; path=/";
    mark();
    addEventListener("pagehide", mark);
</script>"""
PAGES = {
    "index": '<link rel="stylesheet" href="/shop/style.css"><h1>Shop</h1>',
    "late": f"{DIAGRAM}{MANUAL}<script>setTimeout(() => mermaid.run(), 4500)</script>",
    "lazy": f"""<div style="height: 300vh"></div><details>{DIAGRAM}</details>{MANUAL}<script>
        new IntersectionObserver(([seen]) => seen.isIntersecting && mermaid.run())
            .observe(document.querySelector(".mermaid"))</script>""",
    "module": f"""{DIAGRAM}<pre class="mermaid">{BROKEN}</pre>
        <script type="module">import "{CDN}/+esm"</script>""",
    "never": DIAGRAM,
    "squashed": f"<style>.mermaid svg {{ height: 4px }}</style>{DIAGRAM}{CLASSIC}",
    "state-1": STRANGER,
    "state-2": STRANGER,
    "state-3": STRANGER,
    "throws-late": '<script>setTimeout(() => { throw new Error("late") }, 400)</script>',
    "lazy-image": '<div style="height: 900vh"></div><img loading="lazy" src="gone.png" alt="">',
    "fetches": '<script>onload = () => fetch("gone.json")</script>',
    "moved": '<script>location.replace("throws-late.html")</script>',
    "moved-by-script": '<script>location.replace("nowhere.html")</script>',
    "moved-nowhere": '<meta http-equiv="refresh" content="0; url=nowhere/">',
}


@pytest.fixture(scope="module")
def other_server():
    listener = Listener()
    yield listener
    listener.close()


@pytest.fixture(scope="module")
def result(tmp_path_factory, other_server):
    address = f"127.0.0.1:{other_server.port}"
    leak = f'<img src="http://{address}/a.png"><script>new WebSocket("ws://{address}")</script>'
    files = {f"out/{name}.html": document(body) for name, body in {**PAGES, "leak": leak}.items()}
    files |= {"out/style.css": "", "out/404.html": document("<script>throw 1</script>")}
    return scan(Project(tmp_path_factory.mktemp("built")).write(files), "out", "--jobs", "2")


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        ("/", []),
        ("/late.html", []),
        ("/lazy.html", []),
        ("/module.html", ["diagram-syntax"]),
        ("/never.html", ["diagram-not-rendered"]),
        ("/squashed.html", ["diagram-degenerate"]),
        *((f"/state-{number}.html", []) for number in (1, 2, 3)),
        ("/throws-late.html", ["page-error"]),
        ("/lazy-image.html", ["missing-resource"]),
        ("/fetches.html", ["missing-resource"]),
        ("/moved.html", []),
        ("/moved-by-script.html", ["missing-resource"]),
        ("/moved-nowhere.html", ["missing-resource"]),
        ("/404.html", []),
    ],
)
def test_each_page_has_its_own_errors(result, page, codes):
    assert result.on(page) == codes, result.output


def test_late_lazy_and_module_diagrams_count_as_drawn(result):
    assert result.report["pages"] == 13
    assert result.report["diagrams"] == {"found": 6, "rendered": 3}


def test_another_origin_is_one_finding_and_is_never_reached(result, other_server):
    assert result.finding("external-request")["pages"] == ["/leak.html"]
    assert not other_server.was_reached()


@pytest.mark.slow
def test_a_page_that_hangs_is_one_finding_and_the_rest_are_checked(user_project):
    pages = {"a": "<script>for (;;);</script>", "b": "<script>throw new Error('b')</script>"}
    user_project.write({f"out/{name}.html": document(body) for name, body in pages.items()})
    result = scan(user_project, "out", "--jobs", "1", "--page-timeout", "4")

    assert result.errors() == {("page-unresponsive", "/a.html"), ("page-error", "/b.html")}
    assert result.report["pages"] == 1
    assert "did not respond for 4 s" in result.finding("page-unresponsive")["message"]


@pytest.mark.slow
def test_a_shared_timer_is_judged_on_each_page_however_idle_it_was_before(user_project):
    script = """
        let isReady = false;
        const giveUp = () => { if (!isReady) throw new Error("gave up") };
        const tidy = () => document.querySelector("h1").remove();
        setTimeout(giveUp, 900);
        setTimeout(tidy, 700);
        const poll = setInterval(() => { isReady = true; clearInterval(poll) }, pollAfter);
    """
    pages = {"a": (0, "<h1>A</h1>"), "b": (0, "No heading"), "c": (0, "<h1>C</h1>")}
    pages["d"] = (400, "<h1>Ready in time, though not at once</h1>")
    files = {
        f"out/{name}.html": document(
            f'{body}<script>pollAfter = {delay}</script><script src="all.js"></script>'
        )
        for name, (delay, body) in pages.items()
    }
    result = scan(user_project.write({**files, "out/all.js": script}), "out", "--jobs", "1")

    assert result.errors() == {("page-error", "/b.html")}
    assert "remove" in result.finding("page-error")["message"]


def test_a_mistyped_glob_is_a_finding_even_beside_one_that_matches(user_project):
    user_project.write({"out/a.html": document("a")})
    result = scan(user_project, "out", "--only", "/a.html", "--only", "/gide/*")

    assert result.finding("no-pages")["message"] == "no page matches /gide/*"


@pytest.mark.slow
def test_shards_merge_into_the_report_of_one_run(user_project):
    body = '<img src="gone.png"><script src="https://cdn.example.net/a.js"></script>'
    user_project.write({f"out/{name}.html": document(body) for name in ("index", "a", "b")})
    whole = scan(user_project, "out", "--jobs", "1").report
    for k in (1, 2):
        user_project.trivet("docs", "out", "--jobs=1", f"--shard={k}/2", f"--json={k}.json")

    merged = user_project.trivet("report", "2.json", "1.json", "--json", "all.json")
    assert merged.returncode == 1
    assert json.loads((user_project.root / "all.json").read_text()) == whole
    assert whole["findings"][0]["pages"] == ["/", "/a.html", "/b.html"]
    partial = user_project.trivet("report", "1.json")
    assert partial.returncode == 2
    assert "A shard is missing, so its pages are unchecked: 2/2" in partial.stderr


def test_with_no_copy_of_mermaid_nothing_is_reported_as_checked(user_project, tmp_path):
    user_project.write({"out/index.html": document(DIAGRAM + CLASSIC)})
    user_project.env["TRIVET_CACHE"] = str(tmp_path / "empty")
    done = user_project.trivet("docs", "out", "--offline", "--json", "report.json")

    assert done.returncode == 2
    assert "the run is offline" in done.stderr
    assert "--mermaid PATH" in done.stderr
    assert not (user_project.root / "report.json").exists()


def test_a_folder_with_no_page_fails(user_project):
    assert scan(user_project, ".").errors() == {("no-pages", None)}


SECRET = "correct-horse-battery"
WITH_A_SECRET = '[tool.trivet.suites.docs]\nkind = "docs"\ntests = "."\nsecrets = ["TOKEN"]\n'


def test_a_secret_is_in_no_report_picture_or_declaration(user_project):
    cut_short = f"""<p>{SECRET}</p><img src="https://cdn.example.net/{"a" * 160}{SECRET}">
        <script>throw new Error("😀"[0] + "{"x" * 478}{SECRET}")</script>"""
    pane = '<main style="position: fixed; inset: 0; overflow: auto"><p style="height: 300vh"></p>'
    drawn = f'{pane}<pre class="mermaid">{chart(SECRET)}</pre>{DIAGRAM}</main>{CLASSIC}'
    files = {"out/index.html": document(drawn), "out/cut.html": document(cut_short)}
    user_project.write({**files, "pyproject.toml": WITH_A_SECRET + 'config = "out"'})
    user_project.env["TOKEN"] = SECRET
    flags = ["--jobs=1", "--html=r.html", "--junit=r.xml", "--declarations=d.yml", "--update"]
    result = scan(user_project, *flags, "--format=github")

    assert result.finding("page-error")["message"].endswith("xxx***…")
    assert user_project.lines("d.yml") == ["/:", "  - [End]", "  - [Basket, End]"]
    html, junit = ((user_project.root / name).read_text() for name in ("r.html", "r.xml"))
    assert SECRET[:8] not in result.output + json.dumps(result.report) + html + junit
    assert re.findall(r'alt="Screenshot: (.*?)"', html) == ["Diagram 2 on /"]


def test_a_secret_is_not_in_the_reason_why_the_command_could_not_run(user_project):
    user_project.write({"pyproject.toml": WITH_A_SECRET + f'config = "{SECRET}"\nbuild = "true"'})
    user_project.env["TOKEN"] = SECRET
    done = user_project.trivet("docs")
    assert (done.returncode, done.stderr.endswith("/***.\n")) == (2, True), done.stderr


def test_text_that_the_terminal_cannot_encode_is_spelled_out(user_project):
    report = {"version": 1, "pages": 1, "findings": [{"code": "page-error", "message": "注文"}]}
    user_project.write({"r.json": json.dumps(report)}).env["PYTHONIOENCODING"] = "latin-1"
    assert "page-error \\u6ce8\\u6587" in user_project.trivet("report", "r.json").stdout
