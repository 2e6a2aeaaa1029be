"""Each way to reach another origin works unguarded, and is stopped and named when guarded."""

from contextlib import closing

import pytest
from playwright.sync_api import Error
from support.channels import CHANNELS, ports_attempted, serving_channel
from support.listener import Listener
from support.waiting import wait_until

from trivet.browser.guard.guard import Guard
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.launch import launch_with
from trivet.browser.watched_context import WatchedContext
from trivet.hosting.static_server import serve
from trivet.hosting.static_site import StaticSite
from trivet.support.connections import ProxyRules


@pytest.fixture
def other():
    with closing(Listener()) as listener:
        yield listener


@pytest.fixture(params=CHANNELS)
def site(request, other):
    with serving_channel(request.param, other.port) as server:
        yield server


@pytest.fixture(scope="module")
def plain_chromium(playwright):
    def without_guard_flags(**options):
        return playwright.chromium.launch(**{**options, "args": []})

    with launch_with(without_guard_flags) as browser:
        yield browser


def test_unguarded_the_page_reaches_the_other_server(plain_chromium, site, other):
    context = plain_chromium.new_context()
    page = context.new_page()
    page.goto(site.url, wait_until="load" if "closing" in site.channel else "commit")
    if "closing" in site.channel:
        page.goto("about:blank")
    wait_until(other.was_reached, "contact", pause=lambda: page.wait_for_timeout(5))
    context.close()


def test_guarded_the_attempt_is_stopped_and_named(chromium, site, other):
    assert ports_attempted(chromium, site) == {other.port}
    assert not other.was_reached()


def test_a_hint_to_preconnect_is_an_attempt(chromium):
    """It has no control above, because an automated browser does not act on the hint."""
    with WatchedContext.open(chromium, OriginPolicy.of("http://127.0.0.1:8000")) as watched:
        page = watched.context.new_page()
        page.goto("data:text/html,<link rel=preconnect href=https://fonts.example.com>")

    assert [attempt.url for attempt in watched.guard.take()] == ["https://fonts.example.com/"]


def test_a_context_closes_although_its_page_is_changing_documents(chromium, tmp_path, monkeypatch):
    """Chromium may then drop the closing of the page, which once left the run waiting for ever."""
    monkeypatch.setattr("trivet.browser.guard.guard._CLOSE_SECONDS", 0.1)
    (tmp_path / "index.html").write_text("<title>home</title>")
    with serve(StaticSite(root=tmp_path)) as url:
        for _ in range(4):
            with WatchedContext.open(chromium, OriginPolicy.of(url)) as watched:
                page = watched.context.new_page()
                page.goto(url)
                with pytest.raises(Error, match="navigation"):
                    page.evaluate("location.reload(); new Promise(() => {})")

            assert page.is_closed()


@pytest.mark.parametrize(
    "send",
    [
        "new Image().src = url",
        "document.createElement('img').setAttribute('src', url)",
        "const request = new XMLHttpRequest(); request.open('POST', url); request.send()",
        "document.body.innerHTML = `<p><img src='${url}'>`",
    ],
)
def test_a_last_request_is_noticed_even_if_it_never_reaches_the_proxy(chromium, other, send):
    url = f"http://127.0.0.1:{other.port}/pixel"
    guard = Guard(OriginPolicy.of("http://127.0.0.1:8000"), ProxyRules())
    with closing(guard), chromium.new_context(offline=True) as context:
        guard.observe(context)
        page = context.new_page()
        page.evaluate(f"url => {{ {send} }}", f"{url}?early")
        page.evaluate(f"url => addEventListener('pagehide', () => {{ {send} }})", url)
        guard.close_page(page)

    assert [attempt.url for attempt in guard.take()] == [url]


def test_a_page_is_recorded_while_the_guard_still_connects_to_it(chromium, tmp_path):
    html = "<a download href=gone.csv></a><script>document.links[0].click()</script>"
    (tmp_path / "index.html").write_text(html)
    with (
        serve(StaticSite(root=tmp_path)) as url,
        WatchedContext.open(chromium, OriginPolicy.of(url)) as watched,
    ):
        connect = watched.context.new_cdp_session

        def connect_slowly(page):
            page.wait_for_event("download")
            return connect(page)

        watched.context.new_cdp_session = connect_slowly
        page = watched.context.new_page()
        with page.expect_download():
            page.goto(url)
        watched.recorder.settle()

        assert [one.url for one in watched.recorder.take().failed_loads] == [f"{url}/gone.csv"]
