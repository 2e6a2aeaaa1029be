from itertools import cycle
from types import SimpleNamespace

from trivet.browser.last_requests import LastRequests
from trivet.browser.recorder import Endpoint


def test_a_page_that_polls_is_given_up_even_if_the_limit_ends_in_a_pause():
    notices = []
    suite = SimpleNamespace(
        fixture=None, own_servers=False, long_polls=(), pending_requests_timeout=0.01, heading=""
    )
    polls = cycle([[Endpoint("GET", "/news")], [], []])

    LastRequests(suite, None, notices.append)._wait_for(lambda: next(polls))

    [notice] = notices
    assert 'long_polls = ["/news"]' in notice
