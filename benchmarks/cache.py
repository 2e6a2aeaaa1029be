"""`trivet docs --cache` after one page has changed: against a cold run, and on a larger site."""

import json
import shutil
import statistics
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.machine import LANES
from benchmarks.memory import Sample, with_peak_memory
from benchmarks.site import Site, build_site
from benchmarks.timing import Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet.docs.cache.responses import digest
from trivet.docs.cache.store import Contents, Store

_PAGES = 1200
_ROUNDS = 3
_SECONDS_BETWEEN_READINGS = 0.2
_EDIT = "\nOne more sentence.\n"


def run(options: Options) -> str:
    size, rounds = max(3, options.size or _PAGES), options.rounds or _ROUNDS
    site = build_site(options.scratch / "built", size)
    cold = _check(site, reused=0)
    warm = [_after_an_edit(site) for _ in range(rounds)]
    first = table(
        ["Run", "Whole process", "Share of the cold run"],
        ["Cold, filling the cache", f"{cold:.1f} s", ""],
        ["One page changed", spread(warm, "s", 1), spread([100 * t / cold for t in warm], "%", 1)],
    )
    return (
        f"{size:,} pages, {LANES} lanes. Rounds: {rounds}, after one cold run.\n\n{first}\n\n"
        + _growth(options, (size, 10 * size), rounds)
    )


def _check(site: Site, reused: int) -> float:
    seconds = timed([*site.trivet_command(), "--cache", "cache"], site.folder)
    found = json.loads((site.folder / "trivet.json").read_bytes())["reused"]
    if found != reused:
        raise Invalid(f"trivet docs reused {found:,} pages, not {reused:,}")
    site.confirm_trivet_report()
    return seconds


def _after_an_edit(site: Site) -> float:
    source = site.folder / "docs" / f"{list(site.pages)[-1].strip('/')}.md"
    source.write_text(source.read_text(encoding="utf-8") + _EDIT, encoding="utf-8")
    timed([sys.executable, "-m", "mkdocs", "build", "--strict"], site.folder)
    return _check(site, reused=len(site.pages) - 1)


def _growth(options: Options, counts: tuple[int, int], rounds: int) -> str:
    sites = {f"{count:,}": _site_of_copies(options, count) for count in counts}
    contenders: dict[str, Callable[[], Sample]] = {
        name: partial(_sample, site) for name, site in sites.items()
    }
    samples = in_rounds(contenders, rounds)
    seconds = {name: [sample.seconds for sample in samples[name]] for name in sites}
    rows = (
        [
            name,
            spread(seconds[name], "s", 1),
            spread(ratios(seconds[name], next(iter(seconds.values())))),
            f"{statistics.median(sample.peak_bytes for sample in samples[name]) / 1e6:,.0f} MB",
            f"{_store_of(site).file.stat().st_size / 1e6:,.1f} MB",
        ]
        for name, site in sites.items()
    )
    return table(
        ["Cached pages", "One changed", "÷ first row", "Peak memory (PSS)", "Cache"], *rows
    )


def _sample(site: Site) -> Sample:
    file = site.built / list(site.pages)[-1].strip("/") / "index.html"
    edited = file.read_text(encoding="utf-8").replace("</article>", f"{_EDIT}</article>")
    file.write_text(edited, encoding="utf-8")
    check = partial(_check, site, reused=len(site.pages) - 1)
    return with_peak_memory(check, _SECONDS_BETWEEN_READINGS)


def _site_of_copies(options: Options, count: int) -> Site:
    """Check a small site, then copy one of its pages, with its entry in the cache, many times."""
    small = build_site(options.scratch / f"copies-{count}", min(count, 40))
    _check(small, reused=0)
    original = list(small.pages)[-1]
    copies = [f"/area-0/copy-{number:05}/" for number in range(count - len(small.pages))]
    for path in copies:
        shutil.copytree(small.built / original.strip("/"), small.built / path.strip("/"))

    def copy_entry(contents: Contents) -> None:
        entry = contents.entries[f"check {original}"]
        for path in copies:
            blocks = [contents.blocks[name].replace(original, path) for name in entry.links]
            links = {digest(block.encode()): block for block in blocks}
            contents.blocks |= links
            responses = {path if k == original else k: v for k, v in entry.responses.items()}
            changes = {"page": path, "responses": responses, "links": tuple(links)}
            contents.entries[f"check {path}"] = entry.model_copy(update=changes)

    _store_of(small).update(copy_entry)
    site = replace(small, pages=small.pages | dict.fromkeys(copies, small.pages[original]))
    sitemap = site.built / "sitemap.xml"
    listed = "".join(f"<url><loc>https://docs.example.com{path}</loc></url>" for path in copies)
    text = sitemap.read_text(encoding="utf-8").replace("</urlset>", f"{listed}</urlset>")
    sitemap.write_text(text, encoding="utf-8")
    site.write_declarations()
    _check(site, reused=count)  # the new sitemap makes this run click through the site again
    return site


def _store_of(site: Site) -> Store:
    [file] = (site.folder / "cache").glob("*.trivet-cache")
    with file.open("rb") as stream:
        return Store(file.parent, file.stem, json.loads(stream.readline())["versions"])
