"""Recording from a server that is already running and from a live suite, and a user's own HAR."""

import re
import shutil

import pytest
from support import shop_back_end
from support.network import serving

pytestmark = pytest.mark.slow

SUITE = '[tool.trivet.suites.{0}]\nkind = "fixed"\ntests = "{0}"\nserve = "site"\n'
REPLAY = SUITE + 'replay.paths = ["/api/*"]\n'
WRITES = """
    import pytest

    @pytest.mark.parametrize("turn", [1, 2])
    def test_{}(page, turn):
        assert page.request.get("/api/basket").json()["items"] == []
        page.request.post("/api/basket?for=the-hidden-key", data="tea")
"""
FACTS = """
    from pydantic import BaseModel, SecretStr

    class Keys(BaseModel):
        key: SecretStr

    def discover(gate):
        return Keys(key="the-hidden-key")
"""


def test_writes_go_only_where_they_may_and_are_undone(user_project):
    class Running(shop_back_end.Api):
        def do_DELETE(self):
            server.seen.append(list(shop_back_end.ITEMS))
            shop_back_end.ITEMS.clear()
            self.send({})

    with serving(Running) as server:
        back_end = f"http://{server.address}"
        url = f'replay.url = "{back_end}"\n'
        settings = [
            REPLAY.format("refused") + url,
            REPLAY.format("allowed") + url,
            'replay.allow_writes = true\nreplay.reset = "python reset.py"\n',
            REPLAY.format("started") + 'replay.suite = "live"\n',
            '[tool.trivet.suites.live]\nkind = "live"\ntests = "live"\n',
            'start = "python api.py {port}"\nready = "/api/basket"\ndiscover = "facts:discover"\n',
        ]
        names = ["refused", "allowed", "started"]
        user_project.write({f"{name}/test_{name}.py": WRITES.format(name) for name in names})
        user_project.write(
            {
                "pyproject.toml": "".join(settings),
                "reset.py": f"import httpx; httpx.delete('{back_end}', trust_env=False)",
                "site/index.html": "",
                "live/.keep": "",
                "facts.py": FACTS,
            }
        )
        shutil.copy(shop_back_end.__file__, user_project.root / "api.py")

        outcome = user_project.pytest("--trivet-record", *names)

    assert "replay.allow_writes = true" in outcome.failure("test_refused[1]")
    outcome.assert_passed(
        "test_allowed[1]", "test_allowed[2]", "test_started[1]", "test_started[2]"
    )
    assert server.seen == [["tea"], ["tea"]]
    assert not (user_project.root / "refused/recordings").exists()
    stored = next(user_project.root.glob("started/recordings/*/*.har")).read_text()
    assert "?for=trivet-secret" in stored


def test_joined_shards_list_a_recording_that_no_test_used(user_project):
    recording = '{"log": {"_trivet": {"version": 1}, "entries": []}}'
    user_project.write(
        {
            "pyproject.toml": REPLAY.format("shop") + 'replay.start = "exit 1 {port}"',
            "site/index.html": "",
            "shop/test_shop.py": "def test_a(): pass\ndef test_stops_early(): assert False",
            "shop/recordings/test_shop/test_stops_early.har": recording,
            "shop/recordings/test_shop/test_deleted.har": recording,
        }
    )
    shards = [user_project.pytest_in_process(f"--trivet-shard={k}/2") for k in (1, 2)]
    files = map(str, user_project.root.glob("reports/shards/*.json"))

    joined = user_project.trivet_in_process("report", *files).stdout

    assert not any("No test used" in shard.output for shard in shards)
    assert re.findall(r"No test used the recording \S+/(\w+)", joined) == ["test_deleted"]


def test_a_users_own_har_replays_on_a_new_port(user_project):
    tests = """
        import os, pytest

        @pytest.mark.parametrize("file, owner", [("a.har", "page"), ("b.zip", "context")])
        def test_price(page, request, file, owner):
            update = "RECORD" in os.environ
            request.getfixturevalue(owner).route_from_har(file, url="**/api/**", update=update)
            page.goto("/")
            assert page.evaluate("fetch('/api/price.txt').then(r => r.text())") == "12"
            assert page.goto(open("service.txt").read().strip() + "/api/price.txt").text() == "12"
    """
    files = {"site/index.html": "", "site/api/price.txt": "12", "shop/test_shop.py": tests}
    service = (
        'services.api.start = "python -m http.server {port} -b 127.0.0.1 -d site"\n'
        'build = "echo {api.url} > service.txt"\n'
    )
    user_project.write({"pyproject.toml": SUITE.format("shop") + service, **files})
    user_project.env["RECORD"] = "1"
    assert user_project.pytest().code == 0
    del user_project.env["RECORD"]
    before = (user_project.root / "a.har").read_bytes()

    outcome = user_project.write({"site/api/price.txt": "99"}).pytest()

    outcome.assert_passed("test_price[a.har-page]", "test_price[b.zip-context]")
    assert (user_project.root / "a.har").read_bytes() == before


@pytest.mark.parametrize(
    ("settings", "flags", "says"),
    [
        ("", ["--trivet-record"], "--trivet-record needs a fixed suite with `replay`"),
        ('replay.paths = ["api/*"]', [], "write 'api/*' as a path or a URL"),
        ('replay.paths = ["/api/*"]', [], "needs one of 'start', 'url' or 'suite'"),
        ('replay = { paths = ["/*"], start = "serve" }', [], "'start' needs {port}"),
        ('replay = { paths = ["/*"], suite = "lve" }', [], "no live suite 'lve'"),
        (
            'replay = { paths = ["/*"], start = "serve {port}" }',
            ["--trivet-record", "--trivet-check-recordings"],
            "Give one",
        ),
    ],
)
def test_a_mistake_stops_the_run(user_project, settings, flags, says):
    user_project.write({"pyproject.toml": SUITE.format("shop") + settings, "shop/test_it.py": ""})

    outcome = user_project.pytest_in_process(*flags)

    assert (outcome.code, says in outcome.output) == (4, True), outcome.output
