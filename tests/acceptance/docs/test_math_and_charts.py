"""Math and charts, drawn by the real libraries at the URLs that sites load them from."""

import json

import pytest
from support.docs import config, document, scan
from support.npm import digest
from support.project import Project

NPM, CDNJS = "https://cdn.jsdelivr.net/npm", "https://cdnjs.cloudflare.com/ajax/libs"
MATH, CHART = "math-not-rendered", "chart-not-rendered"


def scripts(*urls):
    return "".join(f'<script src="{url}"></script>' for url in urls)


def marked(tex):
    return rf'<span class="math">\({tex}\)</span>'


KATEX = f'<link rel="stylesheet" href="{CDNJS}/KaTeX/0.16.9/katex.min.css" crossorigin>' + scripts(
    f"{NPM}/katex@0.16.9", "https://unpkg.com/katex@0.16.9/dist/contrib/auto-render.js"
)
MATHJAX_URL = f"{NPM}/mathjax@3.2.2/es5/tex-mml-chtml.js"
MATHJAX = scripts(MATHJAX_URL)
VEGA = scripts(f"{NPM}/vega@5.30.0", f"{NPM}/vega-lite@5.21.0", f"{NPM}/vega-embed@6.26.0")
PLOTLY = scripts("https://cdn.plot.ly/plotly-basic-2.35.2.min.js")
NOT_MATH = r"""
    <p>Tea costs $3 and cake costs $4, or $5-$6. Pay US$ 7 or 8$.</p>
    <p>Set $HOME/$USER, $env:TEMP\alpha\$name or C:\sum\$Recycle.Bin. $$ is an id, as $$ is.</p>
    <p>In sed, \(a\|b\) is a group, and \[ and \] are brackets. Rated $$ to $$$.</p>
    <p>Write <code>$$\frac{a}{b}$$</code> or <kbd>\(\alpha\)</kbd>.</p><pre>\[ \sum x \]</pre>
    <p class="math">Mathematics, room 4</p><nav>\(\alpha\) in a menu</nav>
"""


def katex(body, options="{}"):
    return f"{body}{KATEX}<script>renderMathInElement(document.body, {options})</script>"


def vega(mark="bar", data=None, then="", **more):
    data = data or {"values": [{"a": "Tea"}]}
    spec = {"data": data, "mark": mark, "encoding": {"x": {"field": "a"}}, **more}
    return f'<div id="c"></div>{VEGA}<script>vegaEmbed("#c", {json.dumps(spec)}){then}</script>'


def site(project, pages):
    return project.write({f"out/{name}.html": document(body) for name, body in pages.items()})


def messages(result, code):
    found = [finding for finding in result.report["findings"] if finding["code"] == code]
    return {page[1:-5]: finding["message"] for finding in found for page in finding["pages"]}


@pytest.fixture(scope="module")
def unchecked(tmp_path_factory):
    """One scan with no --check."""
    on_cdnjs = f'integrity="{digest(b"as cdnjs minified it")}" crossorigin'
    pages = {
        "prose": NOT_MATH,
        "no-renderer": r"<p>The rate is $r_<em>{a}</em> \cdot 2$.</p>",
        "katex": katex(marked(r"\sqrt{x}")),
        "script": '<p><span class="MathJax_Preview">y</span><script type="math/tex">y</script>'
        + KATEX,
        "katex-error": katex(marked("x") + marked(r"\frac{a}{")),
        "katex-red": katex(marked(r"a + \nosuch"), "{throwOnError: false}"),
        "mathjax": marked(r"\color{red}{\text{no}} \cancel{x}")
        + scripts(f"{NPM}/katex@0.16.9")  # while this blocks, the browser preloads the next
        + f'<script src="{CDNJS}/mathjax/3.2.2/es5/tex-chtml.min.js" {on_cdnjs}></script>',
        "mathjax-error": marked("x^a^b") + MATHJAX,
        "mathjax-red": marked(r"\nosuch x") + MATHJAX,
        "unknown-cdn": marked("x") + scripts("https://cdn.example.net/mathjax.js"),
        "vega": vega(),
        "vega-error": vega("bars"),
        "vega-no-data": vega(data={"url": "gone.json"}),
        "vega-blank": vega(transform=[{"filter": "datum.b.c.d"}]),
        "never-drawn": """<div data-chart='{"data": {}, "mark": "bar"}'></div>""",
        "drawn-elsewhere": """<div data-chart='{"data": {}, "mark": "bar"}'></div>""" + vega(),
        "plotly": f'<div id="p"></div>{PLOTLY}<script>Plotly.newPlot("p", [{{y: [1]}}])</script>',
        "plotly-empty": f'<div class="plotly-graph-div"></div>{PLOTLY}',
        "throws-later": katex("") + "<script>katex.version; throw new Error('late')</script>",
    }
    return scan(site(Project(tmp_path_factory.mktemp("site")), pages), "out")


def test_tex_that_a_reader_sees_is_found_and_other_dollar_signs_are_not(unchecked):
    found = messages(unchecked, MATH)
    assert found.pop("katex-error").startswith("a formula has an error: Unexpected end of input")
    assert found == {
        "no-renderer": r"readers see TeX source: r_{a} \cdot 2",
        "script": "readers see TeX source: y",
        "unknown-cdn": "a formula could not be checked, because "
        "https://cdn.example.net/mathjax.js was aborted",
        "katex-red": r"a formula has an error: Undefined control sequence: \nosuch",
        "mathjax-error": "a formula has an error: Double exponent: use braces to clarify",
        "mathjax-red": r"a formula has an error: Undefined control sequence: \nosuch",
    }
    assert unchecked.finding(MATH, "/mathjax-error.html")["subject"] == "x^a^b"


def test_a_chart_that_fails_or_stays_empty_is_one_finding(unchecked):
    found = messages(unchecked, CHART)
    assert found.pop("vega-error").startswith("chart 1 failed to draw: ")
    assert found == {
        "plotly-empty": "chart 1 stays empty",
        "vega-blank": "chart 1 stays empty",
        "never-drawn": "a chart stays empty",
    }
    assert "vega-error" not in messages(unchecked, "page-error")


def test_what_only_a_stand_in_uncovers_is_an_error(unchecked):
    assert unchecked.status == 1
    assert {code for code, _ in unchecked.errors()} == {
        MATH,
        CHART,
        "missing-resource",
        "page-error",
    }, unchecked.output
    assert messages(unchecked, "missing-resource") == {"vega-no-data": "404 for /gone.json"}
    assert messages(unchecked, "page-error") == {"throws-later": "the page threw Error: late"}
    assert {"requested": "mathjax@3.2.2", "version": "3.2.2"} in unchecked.report["stand_ins"]


@pytest.mark.slow
def test_offline_with_no_copy_a_scan_stops(user_project, tmp_path):
    site(user_project, {"index": katex(marked("x"))}).env["TRIVET_CACHE"] = str(tmp_path / "none")

    done = user_project.trivet("docs", "out", "--offline")
    assert (done.returncode, "Cannot get katex@0.16.9" in done.stderr) == (2, True)


def material(*extras, **pages):
    theme = "{name: material, font: false, features: [navigation.instant]}"
    lines = "site_url: https://docs.example.com/shop/", f"extra_javascript: {json.dumps(extras)}"
    math = "pymdownx.arithmatex: {generic: true}"
    files = {f"docs/{name}.md": text for name, text in {"index": "# Home", **pages}.items()}
    return {"mkdocs.yml": config(*lines, theme=theme, extensions=[math]), **files}


TAX = "# Tax\n\nWrite `$t = p$`:\n\n```\n$$\nt = p\n$$\n```\n\n$$\nt = p\n$$\n"


@pytest.mark.slow
def test_checked_math_that_is_lost_by_a_click_is_an_error_at_its_line(user_project):
    files = material(MATHJAX_URL, tax=TAX, other="# Other\n\nIf $x$.")
    result = scan(user_project.write(files), "--check", "math", "--ignore", f"{MATH}:/other/")

    assert result.errors() == {(MATH, "/tax/")}
    assert "not after instant navigation" in result.finding(MATH)["message"]
    assert result.place(MATH) == "docs/tax.md:11"


@pytest.mark.slow
@pytest.mark.parametrize("subscribes", [True, False])
def test_math_and_charts_survive_a_click_only_if_they_are_drawn_again(user_project, subscribes):
    draw = """() => {
        renderMathInElement(document.body);
        for (const box of document.querySelectorAll(".sales")) Plotly.newPlot(box, [{y: [1]}]);
    }"""
    urls = [f"{NPM}/katex@0.16.9{file}" for file in ("", "/dist/contrib/auto-render.min.js")]
    urls += ["https://cdn.plot.ly/plotly-basic-2.35.2.min.js", "draw.js"]
    files = material(*urls, tax=TAX, sales='# Sales\n\n<div class="sales"></div>')
    files["docs/draw.js"] = f"document$.subscribe({draw})" if subscribes else f"({draw})()"
    result = scan(user_project.write(files), "--check", "math", "--check", "charts")

    assert result.errors() == (set() if subscribes else {(MATH, "/tax/"), (CHART, "/sales/")})


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--only", "/tax/"]])
def test_math_that_only_a_second_click_loses_is_an_error(user_project, flags):
    files = material("once.js", tax=TAX, vat=TAX)
    files["docs/once.js"] = f"""document$.subscribe(() => {{
        if (window.MathJax || !document.querySelector(".arithmatex")) return;
        const script = document.createElement("script");
        document.head.append(Object.assign(script, {{src: "{MATHJAX_URL}"}}));
    }})"""
    result = scan(user_project.write(files), *flags)

    assert result.errors() == {(MATH, "/tax/"), *([] if flags else [(MATH, "/vat/")])}
    assert result.finding(MATH)["message"].startswith("on a click from /vat/, a formula is drawn")


@pytest.mark.slow
def test_an_error_that_only_a_click_causes_is_reported(user_project):
    files = material("again.js", other="# Other")
    files["docs/again.js"] = "let seen = 0; document$.subscribe(() => seen++ && redraw())"
    message = scan(user_project.write(files)).finding("page-error", "/other/")["message"]

    assert message.startswith("after instant navigation, the page threw ReferenceError: redraw")


def test_a_click_that_cannot_be_made_is_reported(user_project):
    feature = '<script id="__config" type="application/json">{"features": ["navigation.instant"]}'
    moved = f"{feature}</script><script>location.replace('plain.html')</script>"
    pages = {"index": moved, "plain": "", "tax": f"{feature}</script>"}
    result = scan(site(user_project, pages), "out")

    assert "instant navigation was not checked" in result.finding("not-fully-checked")["message"]


MATHJAXES = [
    f"{CDNJS}/mathjax/2.7.9/MathJax.js?config=TeX-AMS-MML_HTMLorMML",
    f"{CDNJS}/mathjax/2.7.9/latest.js?config=TeX-MML-AM_CHTML",
    f"{NPM}/mathjax@2.7.9/MathJax.js?config=TeX-AMS_SVG",
    f"{NPM}/mathjax@3.2.2/es5/tex-svg.js",
    f"{NPM}/mathjax@4/tex-mml-chtml.js",
    "https://unpkg.com/mathjax@4/tex-svg.js",
]


@pytest.fixture(scope="module")
def each_mathjax(tmp_path_factory):
    pages = {}
    for number, url in enumerate(MATHJAXES):
        tex = r"\mathbb{R}" if "2.7" in url else r"\mathfrak{A} + \mathbb{R} + \cancel{x}"
        bodies = {
            "good": marked(tex) + NOT_MATH.split("<p>In sed")[0].replace("$$", ""),
            "error": marked("x^a^b"),
            "red": marked(r"\nosuch x"),
        }
        pages |= {f"{number}-{name}": body + scripts(url) for name, body in bodies.items()}
    return scan(site(Project(tmp_path_factory.mktemp("mathjax")), pages), "out")


@pytest.mark.slow
@pytest.mark.parametrize("url", MATHJAXES)
def test_each_mathjax_is_read(each_mathjax, url):
    start = f"/{MATHJAXES.index(url)}-"
    errors = {(code, page) for code, page in each_mathjax.errors() if (page or start)[:3] == start}

    assert errors == {(MATH, f"{start}error.html"), (MATH, f"{start}red.html")}
    assert all("has an error" in message for message in messages(each_mathjax, MATH).values())


@pytest.mark.slow
def test_a_check_fails_where_it_cannot_see_and_a_listed_script_runs(user_project):
    htmx = f"{NPM}/htmx.org@2.0.4/dist/htmx.min.js"
    pages = {
        "unknown": marked("x") + scripts("https://cdn.example.net/mathjax.js"),
        "wrong-path": marked("x") + scripts(f"{NPM}/mathjax@3.2.2/tex-chtml.js"),
        "no-data": vega(data={"url": "gone.json"}),
        "listed": scripts(htmx) + "<script>htmx.version</script>",
    }
    suite = f"""[tool.trivet.suites.docs]\nkind = "docs"\ntests = "checks"\nconfig = "out"
        checks = ["math", "charts"]\nstand_in = ["{htmx}"]"""
    own = """def test_own(page):
        page.goto("listed.html")
        assert page.evaluate("htmx.version") == "2.0.4"
    """
    site(user_project, pages).write({"pyproject.toml": suite, "checks/test_own.py": own})
    result = scan(user_project)

    assert "could not be checked" in messages(result, MATH)["unknown"]
    assert result.on("/wrong-path.html") == [MATH, "missing-resource"]
    assert result.on("/no-data.html") == ["missing-resource"]
    assert "listed.html" not in json.dumps(result.report["findings"])
    user_project.pytest("checks/test_own.py").assert_passed("test_own")


@pytest.mark.slow
def test_a_page_that_hangs_only_with_its_library_fails(user_project):
    site(user_project, {"index": f"{KATEX}<script>while (window.katex);</script>"})

    checked = scan(user_project, "out", "--page-timeout", "4")
    assert checked.errors() == {("page-unresponsive", "/")}


@pytest.mark.slow
@pytest.mark.parametrize("url", [MATHJAX_URL, f"{NPM}/mathjax@4/tex-mml-chtml.js"])
def test_a_site_that_typesets_after_each_click_passes(user_project, url):
    page = "# Tax $r^2$\n\n## If $\\alpha$\n\n$$\n\\cancel{t} = \\mathfrak{p}\n$$\n"
    files = material("again.js", url, tax=page)
    files["docs/again.js"] = """
        MathJax = {options: {ignoreHtmlClass: ".*|", processHtmlClass: "arithmatex"}};
        document$.subscribe(() => MathJax.startup?.promise.then(() => {
            MathJax.typesetClear();
            return MathJax.typesetPromise();
        }));
    """
    result = scan(user_project.write(files), "--check", "math")

    assert [finding["code"] for finding in result.report["findings"]] == ["external-script"]
