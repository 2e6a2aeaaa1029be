"""The verdicts on links, from observations that are written out here."""

import sys

import pytest

from trivet.browser.guard.policy import ExternalRequest
from trivet.browser.recording import ErrorResponse
from trivet.docs.crawl.observation import Observation, lines_of, to_blocks
from trivet.docs.rules.links import LinkRules
from trivet.docs.site.build import Build
from trivet.docs.site.link_targets import LinkTargets
from trivet.docs.site.pages import list_pages
from trivet.docs.site.server import ServedSite
from trivet.docs.site.url_lines import UrlFinder
from trivet.hosting.static_site import StaticSite
from trivet.report.model import grouped_links
from trivet.support.origins import Origin

LOCAL, PUBLISHED = "http://127.0.0.1:1/shop/", "https://example.com/shop/"
FILES = {
    "index.html": "",
    "returns/index.html": '<h2 class=x id="deadlines"><!-- <p id="old"> --><script>"<p id=code>"',
    "envío.html": "",
    "price list.txt": "",
    "images/a.png": "",
    "old/index.html": '<meta http-equiv="refresh" content="0; url=../older.html">',
    "older.html": f'<meta http-equiv="refresh" content="0; url={PUBLISHED}returns/">',
    "to-a-part.html": '<meta http-equiv="refresh" content="0; url=returns/#deadlines">',
    "loop.html": '<meta http-equiv="refresh" content="0; url=loop.html">',
}


def saw(links=(), anchors=(), **rest):
    return Observation(
        links=to_blocks("\n".join(links)), anchors=to_blocks("\n".join(anchors)), **rest
    )


def aborted(url):
    return [ExternalRequest(Origin.of(url), url, "script")]


class Site:
    def __init__(self, folder):
        build = Build(folder=folder, port=1)
        self.pages = {page.path: page for page in list_pages(build)}
        self.served = ServedSite(LOCAL, PUBLISHED, StaticSite(root=folder, prefix="/shop/"))
        self.lines = UrlFinder(self.served, build.sources(), [], None)

    def rules(self, seen):
        by_page = {self.pages[path]: one for path, one in seen.items()}
        return LinkRules(LinkTargets(self.served, self.pages.values()), by_page)

    def findings(self, rules, is_wanted=lambda finding, page: True):
        return list(rules.findings(self.lines, is_wanted))

    def judge(self, seen):
        return [(one.code, one.subject) for one in self.findings(self.rules(seen))]


@pytest.fixture
def site(user_project):
    return Site(user_project.write(FILES).root)


RETURNS = {"/returns/": saw(anchors=["deadlines", "días", "100%25"]), "/envío.html": saw()}


@pytest.mark.parametrize(
    "link",
    [
        *("/shop", "/shop/", "/shop/returns", "/shop/returns/index.html", f"{PUBLISHED}returns/?a"),
        *("/shop/env%C3%ADo.html", "/shop/env%C3%ADo", "/shop/price%20list.txt#anything"),
        *("/shop/returns#deadlines", "/shop/returns/#d%C3%ADas", "/shop/returns/#100%25"),
        *("/shop/returns/#Top", "/shop/returns/#:~:text=a", "/shop/returns/#deadlines:~:text=a"),
        *("/shop/returns/#/route", "/shop/returns/#!route", "/shop/returns/#page=2"),
        *("/shop/returns/#__codelineno-0-1:3", "/shop/returns/#__code_1_annotation_2"),
        *("/shop/old/#deadlines", "/shop/to-a-part.html#gone"),
        *("/blog/", "/shopping/", "https://example.com/blog/", "https://other.example/shop/gone"),
        *(f"{PUBLISHED}latest/gone/", f"{PUBLISHED}v1.2/", f"{PUBLISHED}pt-BR/"),
    ],
)
def test_a_link_that_works_or_leaves_the_site_is_no_fault(site, link):
    assert site.judge({"/": saw([link]), **RETURNS}) == []


@pytest.mark.parametrize(
    ("link", "code", "subject"),
    [
        ("/shop/gone/#part", "dead-link", "/shop/gone"),
        ("/shop/images/", "dead-link", "/shop/images"),
        ("/shop/env%C3%ADo/", "dead-link", "/shop/envío"),
        ("/shop/loop.html#gone", "dead-link", "/shop/loop.html"),
        (f"{PUBLISHED}ci/setup/", "dead-link", "/shop/ci/setup"),
        ("/shop/v2/", "dead-link", "/shop/v2"),
        ("/shop/a%00b", "dead-link", "/shop/a\0b"),
        ("http://example.com/shop/gone?a=1", "dead-link", "/shop/gone"),
        ("/shop/returns/#Deadlines", "dead-anchor", "/returns/#Deadlines"),
        ("/shop/returns/#topics", "dead-anchor", "/returns/#topics"),
        ("/shop/returns/#a%C3%B1o:~:text=a", "dead-anchor", "/returns/#año"),
        ("/shop/old/#gone", "dead-anchor", "/returns/#gone"),
    ],
)
def test_a_link_that_leads_nowhere_names_its_target(site, link, code, subject):
    assert site.judge({"/": saw([link]), **RETURNS}) == [(code, subject)]


def test_one_target_is_one_finding_with_the_pages_that_are_not_ignored(site):
    spellings = {"/": "/shop/a/returns", "/returns/": "/shop/a/returns/index.html"}
    spellings["/envío.html"] = "/shop/a/returns/#part"
    rules = site.rules({page: saw([link]) for page, link in spellings.items()})

    [finding] = site.findings(rules, lambda finding, page: page != "/")
    assert finding.pages == ("/envío.html", "/returns/")
    assert finding.hint == "Did you mean /shop/returns/?"


def test_a_missing_image_that_links_to_itself_is_left_to_its_own_finding(site):
    missing = {ErrorResponse(404, f"{LOCAL}gone.png", "image")}
    assert site.judge({"/": saw(["/shop/gone.png"], error_responses=missing)}) == []


def test_a_site_with_a_version_selector_may_link_to_its_other_versions(site):
    missing = {ErrorResponse(404, "http://127.0.0.1:1/versions.json", "xhr")}
    seen = saw(["/shop/1.0/", "/shop/gone/"], error_responses=missing)
    assert site.judge({"/": seen}) == [("dead-link", "/shop/gone")]


@pytest.mark.parametrize(
    ("target", "found"),
    [
        (saw(failure="hung"), []),
        (
            saw(blocked=aborted("https://cdn.example/redoc.js")),
            [("not-fully-checked", "/returns/")],
        ),
    ],
)
def test_anchors_that_the_browser_could_not_see_are_not_called_dead(site, target, found):
    assert site.judge({"/": saw(["/shop/returns/#gone"]), "/returns/": target}) == found


def test_a_dead_anchor_suggests_a_live_one_and_names_an_aborted_script(site):
    target = saw(anchors=["deadlines"], blocked=aborted("https://cdn.example/a.js"))
    [finding] = site.findings(
        site.rules({"/": saw(["/shop/returns/#deadline"]), "/returns/": target})
    )
    assert finding.hint.startswith("Did you mean 'deadlines'? If https://cdn.example/a.js,")


@pytest.mark.parametrize(("anchor", "loads"), [("deadlines", 0), ("old", 1), ("code", 1)])
def test_a_page_outside_the_run_is_loaded_only_if_its_html_lacks_the_anchor(site, anchor, loads):
    rules = site.rules({"/": saw([f"/shop/returns/#{anchor}", "/shop/env%C3%ADo.html"])})
    assert rules.pages_to_load() == [site.pages["/returns/"]] * loads


def test_a_page_outside_the_run_is_followed_through_its_scripts_redirect(site):
    rules = site.rules({"/": saw([f"/shop/env%C3%ADo.html#{name}" for name in ("added", "gone")])})
    rules.add(site.pages["/envío.html"], saw(redirected_to=f"{LOCAL}returns/"))
    assert rules.pages_to_load() == [site.pages["/returns/"]]
    rules.add(site.pages["/returns/"], saw(["/shop/not-this-runs-link"], ["added"]))

    assert rules.pages_to_load() == []
    assert [finding.subject for finding in site.findings(rules)] == ["/returns/#gone"]


def test_links_out_of_the_build_are_listed_with_their_pages(site):
    links = ["/blog/#a", "https://other.example/?q", "/shop/returns/", f"{PUBLISHED}stable/"]
    rules = site.rules({"/": saw(links), "/returns/": saw(["https://example.com/blog/#a"])})
    assert [(link.url, link.pages) for link in grouped_links(rules.external_links())] == [
        ("https://example.com/blog/#a", ("/", "/returns/")),
        ("https://example.com/shop/stable/", ("/",)),
        ("https://other.example/?q", ("/",)),
    ]


def test_navigation_that_lists_every_page_is_stored_once():
    navigation = [f"/shop/page-{number}/" for number in range(12_000)]
    own = [[f"{path}#part", "https://other.example" + path] for path in navigation[::400]]
    pages = [to_blocks("\n".join([*links, *navigation])) for links in own]

    assert sorted(lines_of(*pages[7])) == sorted([*navigation, *own[7]])
    distinct = {id(block): block for blocks in pages for block in blocks}
    assert sum(map(sys.getsizeof, distinct.values())) < 2 * len("\n".join(navigation))


def link_to(href):
    return f'<a href="{href}">A link</a>'


@pytest.mark.parametrize(
    ("markup", "path", "published", "is_dead"),
    [
        (link_to("../../std/vec.html#new"), "/std/vec.html", "/", False),
        (link_to("../../std/vec.html"), "/std/vec.html", "https://example.com/", True),
        (link_to("../../std/vec.html") + '<script src="/app.js">', "/std/vec.html", "/", True),
        (link_to("../../std/vec.html") + link_to("/std/vec.html"), "/std/vec.html", "/", True),
        (link_to("../std/vec.html"), "/std/vec.html", "/", True),
        (link_to("../../guide/gone.html"), "/guide/gone.html", "/", True),
        (link_to("../../gone/"), "/gone/", "/", True),
        ("A script adds the link.", "/std/vec.html", "/", True),
    ],
)
def test_a_link_may_climb_to_a_neighbour_of_a_site_whose_place_is_unknown(
    user_project, markup, path, published, is_dead
):
    site = Site(user_project.write({"guide/a.html": markup, "app.js": ""}).root)
    site.served = ServedSite("http://127.0.0.1:1/", published, StaticSite(root=user_project.root))
    rules = site.rules({"/guide/a.html": saw([path])})
    assert [one.code for one in site.findings(rules)] == ["dead-link"] * is_dead
    assert [one.url for one in rules.external_links()] == [path] * (not is_dead)
    assert rules.count() == is_dead
