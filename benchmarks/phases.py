"""Where the time of one `trivet docs` goes: by phase, and within a page by Chromium's trace."""

import json
import os
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.machine import LANES
from benchmarks.site import Site
from benchmarks.timing import Invalid, table, timed
from trivet.browser.guard.policy import OriginPolicy
from trivet.config.docs import DocsSuite
from trivet.docs.crawl.lanes import Lanes, Unresponsive
from trivet.docs.crawl.observation import Observation
from trivet.docs.crawl.stand_ins import SiteStandIns
from trivet.docs.crawl.tab import Tab
from trivet.docs.site.build import Build
from trivet.docs.site.pages import SitePage, list_pages, published_at
from trivet.docs.site.server import serve_for_scan

_PROCESSES = ("Renderers", "Rest of Chromium", "Playwright", "Python")
_CATEGORIES = ["devtools.timeline", "v8", "v8.execute", "disabled-by-default-v8.compile"]
_CATEGORIES += ["toplevel", "blink"]
_WARM_UP_PAGES, _TRACED_PAGES = 3, 12
# The first pattern that matches an event's name decides. Otherwise, its parent's kind does.
_KINDS = {
    "Collecting garbage": r"GC",
    "Compiling scripts": r"(?i)v8\.(compile|parse|preparse|optimize|.*baseline)",
    "Running scripts": r"RunMicrotasks|v8\.run|FunctionCall|EvaluateScript",
    "Parsing HTML and CSS": r"ParseHTML|ParseAuthorStyleSheet|CSSParser",
    "Style and layout": r"UpdateLayoutTree|recalcStyle|^Layout$|performLayout|RuleSet",
    "Painting": r"Paint|Raster|TaskGraphRunner",
}
_Reach = Callable[[Tab, SitePage, Observation], Observation | None]
_OTHER = "Navigation, requests and messages between processes"


def by_phase(site: Site) -> str:
    script = Path(__file__).with_name("phased_scan.py")
    command = [sys.executable, "-P", script, *site.trivet_command()[1:]]
    began, used = time.time(), Counter[str]()
    timed(command, site.folder, LANES=str(LANES))
    site.confirm_trivet_report()
    rows = []
    for phase, (ended, totals) in json.loads((site.folder / "phases.json").read_bytes()).items():
        cpu = [(totals.get(kind, 0) - used[kind]) / 1000 for kind in _PROCESSES]
        idle = max(0, (ended - began) * (os.cpu_count() or 1) - sum(cpu))
        rows.append([phase, *(f"{seconds:.2f} s" for seconds in (ended - began, *cpu, idle))])
        began, used = ended, Counter(totals)
    return table(["Phase", "Time", *(f"CPU: {kind}" for kind in _PROCESSES), "Cores idle"], *rows)


def within_a_page(site: Site) -> str:
    build = Build(folder=site.built, port=0)
    pages, suite = list_pages(build), DocsSuite(tests=".")
    traced = pages[_WARM_UP_PAGES:][:_TRACED_PAGES] or pages

    def load(tab: Tab, page: SitePage, _: Observation) -> Observation:
        return tab.visit(page)

    def click(tab: Tab, page: SitePage, usual: Observation) -> Observation | None:
        return tab.click_to(page, page.url(tab.served.url), usual)

    def trace(tab: Tab, reach: _Reach) -> bytes:
        browser = tab.page.context.browser
        assert browser
        usual = tab.visit(pages[0])
        for page in pages[1:_WARM_UP_PAGES]:
            reach(tab, page, usual)
        browser.start_tracing(categories=_CATEGORIES)
        for page in traced:
            seen = reach(tab, page, usual)
            labels = (diagram.label for diagram in site.pages[page.path])
            if not seen or not all(any(d.shows(label) for d in seen.diagrams) for label in labels):
                raise Invalid(f"The diagrams of {page.path} were not drawn.")
        tab.watchdog.pause()
        return browser.stop_tracing()

    with serve_for_scan(site.built, published_at(build, pages), site.folder / "overlay") as served:
        stand_ins, policy = SiteStandIns(suite, served), OriginPolicy.of(served.url)
        open_tab = partial(Tab, served=served, stand_ins=stand_ins, policy=policy)
        with Lanes(1, suite.page_timeout) as lanes, lanes.tabs(open_tab):
            ways: list[_Reach] = [load, click]
            traces = dict(lanes.each(trace, ways))
    loaded, clicked = (_cpu_by_kind(traces[way]) for way in ways)
    figures = [(kind, micro, clicked[kind]) for kind, micro in loaded.most_common()]
    rows = (
        [kind, *(f"{micro / 1000 / len(traced):.0f} ms" for micro in both)]
        for kind, *both in [*figures, ("In all", loaded.total(), clicked.total())]
    )
    return table(["Chromium's CPU on one later page", "Loaded directly", "After a click"], *rows)


def _cpu_by_kind(trace: bytes | Unresponsive) -> Counter[str]:
    """Add up each event's own microseconds of CPU, without those of the events inside it."""
    assert not isinstance(trace, Unresponsive)
    threads = defaultdict(list)
    for event in json.loads(trace)["traceEvents"]:
        if "tdur" in event:
            threads[event["pid"], event["tid"]].append(event)
    spent = Counter[str]()
    for thread in threads.values():
        outer: list[tuple[int, str]] = []
        for event in sorted(thread, key=lambda event: (event["ts"], -event["dur"])):
            while outer and outer[-1][0] <= event["ts"]:
                outer.pop()
            matching = (kind for kind, names in _KINDS.items() if re.search(names, event["name"]))
            kind = next(matching, outer[-1][1] if outer else _OTHER)
            spent[kind] += event["tdur"]
            if outer:
                spent[outer[-1][1]] -= event["tdur"]
            outer.append((event["ts"] + event["dur"], kind))
    return spent
