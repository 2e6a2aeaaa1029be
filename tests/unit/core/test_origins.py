import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from trivet.browser.guard.policy import OriginPolicy
from trivet.support.origins import LOOPBACK_ORIGINS, Origin, OriginPattern

label = st.text("abx", min_size=1, max_size=2)
host = st.lists(label, min_size=1, max_size=3).map(".".join)
port = st.sampled_from([8, 80, 443, 800, 8000, 8080])
triple = st.tuples(st.sampled_from(["http", "https"]), host, port)


def matches(pattern, url):
    return OriginPattern.parse(pattern).matches(Origin.of(url))


@given(triple, triple)
def test_origins_are_compared_whole(one, other):
    assert matches("{}://{}:{}".format(*one), "{}://{}:{}/x?y".format(*one))
    assert matches("{}://{}:{}".format(*one), "{}://{}:{}/x?y".format(*other)) == (one == other)


@given(host, host)
def test_a_wildcard_takes_whole_labels_below_its_domain(domain, candidate):
    labels, suffix = candidate.split("."), domain.split(".")
    is_below = len(labels) > len(suffix) and labels[-len(suffix) :] == suffix

    assert matches(f"*.{domain}", f"https://{candidate}/") == is_below
    assert matches(f"*.{domain}", f"https://{candidate}.{domain}/")


@given(host, host)
def test_a_host_in_another_part_of_the_url_does_not_match(ours, theirs):
    assume(ours != theirs)

    for url in (f"http://{ours}@{theirs}/", f"http://{theirs}/{ours}", f"http://{theirs}#@{ours}"):
        assert not matches(ours, url)


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("https://API.Example.com/", "https://api.example.com:443/v1", True),
        ("example.com", "wss://example.com/live", True),
        ("example.com", "http://example.com:8080/", False),
        ("http://example.com", "https://example.com/", False),
        ("localhost:*", "http://localhost:5173/", True),
        ("localhost:*", "http://127.0.0.1:5173/", False),
        ("http://[::1]:9000", "http://[::1]:9000/", True),
        ("bücher.example", "https://xn--bcher-kva.example/", True),
    ],
)
def test_spellings(pattern, url, expected):
    assert matches(pattern, url) == expected


@pytest.mark.parametrize("url", ["data:text/plain,x", "about:blank", "http://a:port/", "http://["])
def test_an_address_that_contacts_nothing_has_no_origin(url):
    assert Origin.of(url) is None


def test_the_bypass_list_opens_exactly_the_allowed_ports():
    policy = OriginPolicy.of("http://127.0.0.1:8000/app/", allow=["https://*.example.com"])

    assert policy.bypass_list().split(",") == [
        "<-loopback>",
        "http://127.0.0.1:8000",
        "ws://127.0.0.1:8000",
        "https://*.example.com:443",
        "wss://*.example.com:443",
    ]


@pytest.mark.parametrize(
    ("patterns", "is_allowed"),
    [
        ({"allow": ["*.a.test"], "block": ["ads.a.test"]}, False),
        ({"allow": ["*.test"], "block": ["*.a.test"]}, False),
        ({"allow": ["ads.a.test:*"], "block": ["ads.a.test"]}, False),
        ({"allow": ["ads.a.test"], "block": ["*.a.test"]}, True),
        ({"allow": ["ads.a.test"], "test_block": ["https://ads.a.test"]}, False),
        ({"block": ["ads.a.test"], "test_allow": ["https://ads.a.test"]}, True),
    ],
)
def test_the_narrower_of_allow_and_block_wins_and_then_the_marker(patterns, is_allowed):
    policy = OriginPolicy.of("http://127.0.0.1:8000", **patterns)

    assert policy.allows(Origin.of("https://ads.a.test/")) == is_allowed
    assert (".test" in policy.bypass_list()) == is_allowed


def test_the_sites_own_origin_cannot_be_blocked():
    policy = OriginPolicy.of("https://app.a.test", block=["*.a.test"], test_block=["app.a.test"])

    assert policy.allows(Origin.of("https://app.a.test/"))


def test_own_servers_opens_loopback_only_and_a_blocked_port_stays_closed():
    policy = OriginPolicy.of("", LOOPBACK_ORIGINS, block=["localhost:35729"])
    own = ["ws://[::1]:9", "https://app.localhost:8", "http://localhost.localdomain:7"]
    others = ["http://localhost:35729", "http://localhost.example.com:9", "http://none"]

    assert [url for url in own + others if policy.allows(Origin.of(url))] == own
