"""Each check and command beside a peer that does the bare job, on a small and a large input."""

import shutil
import statistics
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import feature_inputs
from benchmarks.docs import node_modules
from benchmarks.machine import PLAYWRIGHT_PLUGINS, TRIVET, pytest_with
from benchmarks.timing import Command, Invalid, Options, in_rounds, ratios, spread, table, timed
from trivet import pinned_mermaid
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite

_HERE = Path(__file__).parent
_SECRETS = {"SHOP_PASSWORD": "pa55 w0rd/of+the&shop", "SHOP_TOKEN": "Zk9xT2m4Vb7Qw1Lr8Ny3Hs6D"}
_SUITE = '[tool.trivet.suites.shop]\nkind = "fixed"\ntests = "journeys"\nurl = "{origin}"\n'
_PARSE_TWICE = (
    "import ast, pathlib\n"
    "for file in [*pathlib.Path('tests').glob('*.py')] * 2: ast.parse(file.read_bytes())"
)

Pair = tuple[Callable[[], float], Callable[[], float]]
"""Trivet and its peer. Each does the job once, and returns the seconds that it took."""


@dataclass(frozen=True)
class Feature:
    title: str
    peer: str
    unit: str
    sizes: tuple[int, int]
    prepare: Callable[[Path, int], AbstractContextManager[Pair]]


def run(options: Options) -> str:
    rounds, rows = options.rounds or 1, []
    for name in options.only or FEATURES:
        feature, times = FEATURES[name], []
        for size in feature.sizes:
            folder = options.scratch / f"{name}-{size}"
            shutil.copytree(_HERE / "featured", folder)
            with feature.prepare(folder, size) as (trivet, peer):
                ours, theirs = in_rounds({"Trivet": trivet, "peer": peer}, rounds).values()
            times.append(statistics.median(ours))
            names = [feature.title, feature.peer]
            growth = ""
            if size != feature.sizes[0]:
                names, growth = ["", ""], f"{times[-1] / times[0]:.1f}"
            figures = [f"{times[-1]:.2f} s", spread(ratios(ours, theirs)), growth]
            rows.append([*names, f"{size:,} {feature.unit}", *figures])
    header = ["Feature", "Peer", "Input", "Trivet", "Trivet ÷ peer", "Large ÷ small"]
    return f"Rounds: {rounds}.\n\n{table(header, *rows)}"


@dataclass(frozen=True)
class _Shop:
    """A project with a page of orders, whose tests run in a suite or under bare pytest."""

    folder: Path
    origin: str
    controls: int

    def in_suite(self, test: str, *flags: str) -> Command:
        tests = f"journeys/test_features.py::{test}"
        return [*pytest_with(*PLAYWRIGHT_PLUGINS, "trivet"), tests, *flags]

    def bare(self, test: str, *flags: str) -> Command:
        tests = f"journeys/test_features.py::{test}"
        return [*pytest_with(*PLAYWRIGHT_PLUGINS), f"--base-url={self.origin}", tests, *flags]

    def whole_process(self, command: Command, status: int = 0) -> float:
        variables = {"CONTROLS": str(self.controls), "SITE_ORIGIN": self.origin, **_SECRETS}
        return timed(command, self.folder, (status,), **variables)

    def one_call(self, command: Command) -> float:
        record = self.folder / "seconds.txt"
        record.write_text("")
        self.whole_process(command)
        return statistics.median(map(float, record.read_text().split()))


@contextmanager
def _shop(folder: Path, controls: int, settings: str = "") -> Iterator[_Shop]:
    feature_inputs.write_orders_page(folder / "site", controls)
    shutil.copy(_HERE / "guarded/conftest.py", folder)
    with serve(StaticSite(root=folder / "site")) as origin:
        (folder / "pyproject.toml").write_text(_SUITE.format(origin=origin) + settings)
        yield _Shop(folder, origin, controls)


@contextmanager
def _check(test: str, peer: str, folder: Path, controls: int) -> Iterator[Pair]:
    with _shop(folder, controls) as shop:
        yield partial(shop.one_call, shop.in_suite(test)), partial(shop.one_call, shop.bare(peer))


@contextmanager
def _screenshot(folder: Path, controls: int) -> Iterator[Pair]:
    shutil.copy(_HERE / "peers/playwright.config.js", folder)
    (folder / "node_modules").symlink_to(node_modules())
    peer = ["node", "node_modules/@playwright/test/cli.js", "test", "--workers=1"]
    with _shop(folder, controls) as shop:
        shop.whole_process(shop.in_suite("test_screenshot", "-k0", "--trivet-update-screenshots"))
        shop.whole_process([*peer, "--grep=orders 1", "--update-snapshots"])
        yield partial(shop.one_call, shop.in_suite("test_screenshot")), partial(shop.one_call, peer)


@contextmanager
def _tracing(folder: Path, controls: int) -> Iterator[Pair]:
    def sample(command: Command, *, leaks: bool) -> float:
        seconds = shop.whole_process(command, status=1)
        found = [_holds_the_password(trace) for trace in folder.glob("test-results/*/trace.zip")]
        if found != [leaks, leaks]:
            raise Invalid(f"{command} kept {len(found)} traces. They hold the password: {found}")
        return seconds

    arguments = "test_traced", "--tracing=retain-on-failure"
    with _shop(folder, controls, f"secrets = {list(_SECRETS)}\n") as shop:
        ours, bare = shop.in_suite(*arguments), shop.bare(*arguments)
        yield partial(sample, ours, leaks=False), partial(sample, bare, leaks=True)


def _holds_the_password(trace: Path) -> bool:
    password = _SECRETS["SHOP_PASSWORD"].encode()
    with zipfile.ZipFile(trace) as files:
        return any(password in files.read(name) for name in files.namelist())


@contextmanager
def _mermaid(folder: Path, diagrams: int) -> Iterator[Pair]:
    feature_inputs.write_diagrams(folder / "docs", diagrams)
    sample = partial(timed, folder=folder, says=f"Parsed {diagrams:,} diagrams")
    peer: Command = [sys.executable, "parse_diagrams.py", pinned_mermaid()]
    yield partial(sample, [TRIVET, "mermaid", "docs"]), partial(sample, peer)


@contextmanager
def _claims(folder: Path, tests: int) -> Iterator[Pair]:
    feature_inputs.write_tests(folder / "tests", tests, altered=False)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for words in (["init"], ["add", "tests"], ["commit", "--no-gpg-sign", "-m", "Add tests"]):
        timed([*git, *words], folder)
    feature_inputs.write_tests(folder / "tests", tests, altered=True)
    says = f"0 removed, {len(list(folder.glob('tests/*.py')))} altered"
    yield (
        partial(timed, [TRIVET, "claims", "--base=HEAD"], folder, says=says),
        partial(timed, [sys.executable, "-c", _PARSE_TWICE], folder),
    )


@contextmanager
def _stories(folder: Path, stories: int) -> Iterator[Pair]:
    feature_inputs.write_stories(folder / "journeys/stories", stories)
    tests = feature_inputs.write_plain_tests(folder / "plain", stories)
    (folder / "pyproject.toml").write_text(_SUITE.format(origin="http://127.0.0.1"))
    sample = partial(timed, folder=folder, says=f"\n{tests} tests collected")
    ours = [*pytest_with(*PLAYWRIGHT_PLUGINS, "trivet"), "--collect-only", "journeys/stories"]
    peer = [*pytest_with(*PLAYWRIGHT_PLUGINS), "--collect-only", "plain"]
    sample(peer)  # pytest caches the bytecode of test files
    yield partial(sample, ours), partial(sample, peer)


FEATURES = {
    "accessible": Feature(
        "`assert_accessible`",
        "axe-playwright-python",
        "controls",
        (50, 500),
        partial(_check, "test_accessible", "test_axe"),
    ),
    "keyboard": Feature(
        "`assert_keyboard`",
        "A Tab press for each control",
        "controls",
        (50, 500),
        partial(_check, "test_keyboard", "test_tab_presses"),
    ),
    "screenshot": Feature(
        "`assert_screenshot`", "`toHaveScreenshot`", "controls", (50, 500), _screenshot
    ),
    "tracing": Feature(
        "Tracing, with secrets", "Bare pytest-playwright", "controls", (50, 2500), _tracing
    ),
    "mermaid": Feature("`trivet mermaid`", "`mermaid.parse`", "diagrams", (20, 1000), _mermaid),
    "claims": Feature("`trivet claims`", "`ast.parse`", "tests", (100, 2000), _claims),
    "stories": Feature("Collecting stories", "Plain tests", "stories", (50, 500), _stories),
}
