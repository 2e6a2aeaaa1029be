import json

import pytest

from trivet.browser.stand_ins import StandIns
from trivet.dependencies.cdn_urls import package_file_at
from trivet.dependencies.npm_cache import PackageCache
from trivet.dependencies.npm_download import NpmSettings, newest_in_range

CDNJS = "cdnjs.cloudflare.com/ajax/libs"


@pytest.mark.parametrize(
    ("url", "spec", "file"),
    [
        ("cdn.jsdelivr.net/npm/htmx.org@2.0.4/dist/htmx.js", "htmx.org@2.0.4", "dist/htmx.js"),
        ("fastly.jsdelivr.net/npm/@a/b@%5E1.2/c.css?v=3", "@a/b@^1.2", "c.css"),
        ("cdn.jsdelivr.net/npm/alpinejs@3.x.x", "alpinejs@3.x.x", ""),
        ("cdn.jsdelivr.net/npm//vega@5?noext", "vega@5", ""),
        ("unpkg.com/@a/b", "@a/b@latest", ""),
        ("unpkg.com/npm/index.js", "npm@latest", "index.js"),
        ("mirror.example/npm/vega@5/build/vega.js", "vega@5", "build/vega.js"),
        (f"{CDNJS}/KaTeX/0.16.9/contrib/auto.js", "katex@0.16.9", "dist/contrib/auto.js"),
        (f"{CDNJS}/mathjax/2.7.7/MathJax.js?config=TeX", "mathjax@2.7.7", "MathJax.js"),
        (f"{CDNJS}/font-awesome/4.7.0/css/a.css", "font-awesome@4.7.0", "css/a.css"),
        (f"{CDNJS}/font-awesome/5.1.0/a.css", "@fortawesome/fontawesome-free@5.1.0", "a.css"),
        (f"{CDNJS}/d3/3.5.17/d3.min.js", "d3@3.5.17", "d3.min.js"),
        (f"{CDNJS}/d3/4.13.0/d3.min.js", "d3@4.13.0", "build/d3.min.js"),
        (f"{CDNJS}/d3/5.0.0/d3.min.js", "d3@5.0.0", "dist/d3.min.js"),
        (f"{CDNJS}/react/15.6.2/react.js", "react@15.6.2", "dist/react.js"),
        (f"{CDNJS}/echarts/5.4.3/theme/dark.js", "echarts@5.4.3", "theme/dark.js"),
        ("code.jquery.com/jquery-1.9.1.min.js", "jquery@1.9.1", "jquery.min.js"),
        ("cdn.plot.ly/plotly-2.35.2.min.js", "plotly.js-dist-min@2.35.2", "plotly.min.js"),
        ("cdn.plot.ly/plotly-geo-latest.js", "plotly.js-geo-dist@1.58.5", "plotly-geo.js"),
        ("code.jquery.com/jquery-3.7.1.slim.min.js", "jquery@3.7.1", "dist/jquery.slim.min.js"),
    ],
)
def test_a_url_names_a_package_and_a_file(url, spec, file):
    wanted = package_file_at(f"https://{url}")
    assert (wanted.spec, wanted.file) == (spec, file)


@pytest.mark.parametrize(
    "url",
    [
        "cdn.jsdelivr.net/gh/user/repo@1/a.js",
        "cdn.jsdelivr.net/npm/d3@7/+esm",
        "unpkg.com/lit@3?module",
        "unpkg.com/a@1/%2e%2e/b.js",
        "unpkg.com/a@1//etc/hosts",
        "unpkg.com/--force",
        "notunpkg.com/a@1/a.js",
        f"{CDNJS}/unknown/1.0.0/a.js",
        f"{CDNJS}/highlight.js/9.12.0/highlight.min.js",
        f"{CDNJS}/font-awesome/5.0.13/css/all.css",
        "code.jquery.com/jquery-1.10.2.js",
    ],
)
def test_other_urls_name_none(url):
    assert package_file_at(f"https://{url}") is None


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [
        ("1", "1.10.0"), ("1.2", "1.2.9"), ("1.x.x", "1.10.0"), ("~1.2.3", "1.2.9"),
        ("^1.2.3", "1.10.0"), ("^0.16.2", "0.16.9"), ("*", "1.10.0"), ("1.2.3", "1.2.3"),
        ("2.0.0-rc.1", "2.0.0-rc.1"), ("2", None), ("1.2.4", None), ("next", None),
        ("^2.0.0-rc.0", "2.0.0-rc.1"), ("v1.2", "1.2.9"),
    ],
)  # fmt: skip
def test_a_range_means_what_it_does_to_npm(wanted, chosen):
    versions = ["0.16.9", "0.17.0", "1.2.3", "1.10.0", "1.2.9", "2.0.0-rc.1", "11", ""]
    assert newest_in_range(wanted, versions) == chosen


@pytest.mark.parametrize(
    ("origin", "is_served"),
    [
        ("https://cdn.jsdelivr.net", True),
        ("http://cdn.jsdelivr.net", True),  # as a page on http reads `//cdn.jsdelivr.net`
        ("https://cdn.jsdelivr.nett", False),
        ("http://127.0.0.1:8000", False),
    ],
)
def test_a_stand_in_serves_only_the_host_that_is_listed(origin, is_served):
    stand_ins = StandIns(["https://cdn.jsdelivr.net/npm/till@1.0.0/till.js"], PackageCache())
    assert bool(stand_ins.wanted_at(f"{origin}/npm/till@1.0.0/font.woff2")) == is_served


BY_CONDITION = {".": {"types": "./a.d.ts", "import": "./a.mjs", "default": "./exported.js"}}


@pytest.mark.parametrize(
    ("about", "rest_of_url", "served"),
    [
        ({"browser": "browser.js", "main": "./main.js"}, "", "main.js"),
        ({"browser": "browser.js", "main": "main.js"}, "?browser", "browser.js"),
        ({"browser": "browser.js", "exports": BY_CONDITION, "main": "main.js"}, "", "exported.js"),
        ({"unpkg": "own.js", "exports": BY_CONDITION}, "", "own.js"),
        ({"unpkg": "own.js", "exports": BY_CONDITION}, "?conditions=node,import", "a.mjs"),
        ({"exports": "./exported.js", "main": "main.js"}, "", "exported.js"),
        ({"exports": {"unpkg": {"default": "./own.js"}, "default": "./a.mjs"}}, "", "own.js"),
        ({"exports": {".": {"import": "./a.mjs"}}, "main": "main"}, "", "main.js"),
        ({"exports": {".": ["./a.mjs"], "./a.mjs": None}}, "", "index.js"),
        ({"exports": {"./short": {"default": "./exported.js"}}}, "/short", "exported.js"),
        ({"exports": {"default": "./exported.js"}, "main": "main.js"}, "/own.js", "own.js"),
        ({}, "/Main.JS", "main.js"),
    ],
)
def test_unpkg_chooses_a_file_by_the_packages_fields(tmp_path, about, rest_of_url, served):
    for name in ("browser.js", "main.js", "exported.js", "own.js", "a.mjs", "index.js"):
        (tmp_path / name).touch()
    (tmp_path / "package.json").write_text(json.dumps(about))
    wanted = package_file_at(f"https://unpkg.com/till@1.0.0{rest_of_url}")

    assert wanted.find_in(tmp_path, is_complete=True) == tmp_path / served


def test_credentials_go_only_to_the_registry_that_they_are_for():
    own = "//packages.example/team/"
    settings = NpmSettings({f"{own}:username": "ann", f"{own}:_password": "cHc="})

    assert settings.authorization_for(f"https:{own}a/-/a.tgz") == {
        "Authorization": "Basic YW5uOnB3"
    }
    assert settings.authorization_for("https://packages.example/other/a") == {}
    assert settings.authorization_for("https://packages.example.net/team/a") == {}
