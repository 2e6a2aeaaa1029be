"""The network guard holds the system's Firefox. Run it with `make test-firefox`."""

from contextlib import closing
from functools import partial

import pytest
from support.channels import CHANNELS, ports_attempted, serving_channel
from support.listener import Listener

from trivet.browser.guard import firefox as guarded_firefox
from trivet.browser.guard.policy import OriginPolicy
from trivet.browser.launch import launch_other
from trivet.browser.watched_context import WatchedContext

# Firefox lacks these, or has them switched off, so the page can make no attempt.
ABSENT = {
    "ping",
    "speculative prefetch",
    "cross-site speculative prefetch",
    "prerender",
    "webtransport",
    "worker webtransport",
    "shared worker webtransport",
    "service worker webtransport",
    "fetchLater",
}


@pytest.fixture(scope="module")
def launcher(playwright):
    return partial(launch_other, playwright.firefox.launch, channel="moz-firefox")


@pytest.fixture(scope="module")
def firefox(launcher):
    with guarded_firefox.launch_guardable(launcher) as browser:
        yield browser


@pytest.fixture
def other():
    with closing(Listener()) as listener:
        yield listener


@pytest.mark.parametrize("name", sorted(CHANNELS.keys() - ABSENT))
def test_each_attempt_is_stopped_and_named(firefox, other, name):
    with serving_channel(name, other.port) as site:
        assert ports_attempted(firefox, site) == {other.port}
    assert not other.was_reached()


def test_an_absent_channel_reaches_nothing(firefox, other):
    for name in ABSENT:
        with (
            serving_channel(name, other.port) as site,
            WatchedContext.open(firefox, OriginPolicy.of(site.url)) as watched,
        ):
            page = watched.context.new_page()
            page.goto(site.url, wait_until="networkidle")
            assert page.evaluate("typeof WebTransport") == "undefined"

    assert not other.was_reached()


def test_the_sites_port_is_not_open_under_another_name(firefox, other):
    with (
        serving_channel("image", other.port) as site,
        WatchedContext.open(firefox, OriginPolicy.of(site.url)) as watched,
    ):
        page = watched.context.new_page()
        page.goto(site.url + "blank")
        url = site.url.replace("127.0.0.1", "localhost")
        fetch = "url => fetch(url, {mode: 'no-cors'}).then(() => 'reached', () => 'stopped')"
        assert page.evaluate(fetch, url) == "stopped"

    assert {attempt.url for attempt in watched.guard.take()} == {url}


def test_the_proof_at_launch_passes_where_the_guard_holds(firefox):
    assert guarded_firefox.stops_a_request(firefox)
