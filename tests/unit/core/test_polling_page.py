from itertools import cycle
from types import SimpleNamespace

from trivet.browser.pending_requests import Endpoint
from trivet.plugin.browser import last_requests


def test_a_page_that_polls_is_given_up_even_if_the_limit_ends_in_a_pause(monkeypatch):
    notices = []
    monkeypatch.setattr(last_requests, "add_notice", lambda _, text: notices.append(text))
    suite = SimpleNamespace(
        fixture=None, own_servers=False, long_polls=(), pending_requests_timeout=0.01, heading=""
    )
    polls = cycle([[Endpoint("GET", "/news")], [], []])

    last_requests._Waiter(None, suite)._wait_for(lambda: next(polls))

    [notice] = notices
    assert 'long_polls = ["/news"]' in notice
