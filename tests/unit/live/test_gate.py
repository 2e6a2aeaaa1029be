import gzip
import itertools
import json
import re

import httpx
import pytest
from pydantic import BaseModel

from trivet.errors import ConfigError, SetupError
from trivet.live.facts import Fact
from trivet.live.gate import Gate
from trivet.live.surface import Surface


class Order(BaseModel):
    key: str


def ok(**body):
    return httpx.Response(200, content=json.dumps(body, separators=(",", ":")))


def script(**answers):
    """Answers `/name` with each of its answers in turn, and then with the last for ever."""
    queues = {
        name: itertools.chain(run, itertools.repeat(run[-1])) for name, run in answers.items()
    }

    def handler(request):
        handler.asked.append(request)
        answer = next(queues[request.url.path[1:]])
        if isinstance(answer, Exception):
            raise answer
        return answer

    handler.asked = []
    return handler


def gate_on(handler, surface=Surface(), **options):  # noqa: B008
    args = {"transport": httpx.MockTransport(handler)}
    return Gate("http://product.test", surface, lambda role: args, **options)


def key_of(name, **options):
    return Fact(f"{name} has a key", lambda api: api.read(f"/{name}", Order).key, **options)


def test_it_returns_what_the_checks_found_and_shows_progress():
    lines = []
    a, b = key_of("a"), key_of("b")
    answers = script(a=[ok(), ok(key="A")], b=[ok(), ok(), ok(), ok(key="B")])
    found = gate_on(answers, progress=lines.append).wait([a, b], interval=0)
    assert (found[a], found[b]) == ("A", "B")
    assert lines == ["0 of 2 facts", "1 of 2 facts", "2 of 2 facts"]


def test_facts_must_hold_in_the_same_round():
    answers = script(a=[ok(key="A"), ok()], b=[ok(), ok(key="B")])
    with pytest.raises(SetupError, match="unmet: a has a key"):
        gate_on(answers).wait([key_of("a"), key_of("b")], timeout=0.05, interval=0)


def test_a_time_out_lists_every_unmet_fact_with_its_last_answer():
    def is_healthy(api):
        if not api.read("/c")["healthy"]:
            raise AssertionError

    answers = script(
        a=[ok(key=1)],
        b=[httpx.Response(404, text="no\n\x1b[2Jsuch order")],
        c=[ok(healthy=False)],
        d=[httpx.ConnectError("refused")],
        e=[ok(key="E")],
        f=[httpx.Response(200, text="<html>")],
    )
    facts = [*map(key_of, "abdef"), Fact("c is healthy", is_healthy)]
    with pytest.raises(SetupError) as failure:
        gate_on(answers).wait(facts, timeout=0)
    assert re.sub(r"line \d+", "line N", str(failure.value)).splitlines() == [
        "The readiness gate timed out after 0 s at http://product.test: 1 of 6 facts.",
        "  unmet: a has a key: not a valid Order: key: Input should be a valid string",
        '    last response: GET /a -> 200 {"key":1}',
        "  unmet: b has a key: the API responded with 404",
        "    last response: GET /b -> 404 no [2Jsuch order",
        "  unmet: d has a key: no response to GET /d: refused",
        "  unmet: f has a key: the response is not JSON",
        "    last response: GET /f -> 200 <html>",
        "  unmet: c is healthy: AssertionError at line N: raise AssertionError",
        '    last response: GET /c -> 200 {"healthy":false}',
    ]


def test_the_last_answer_is_kept_when_the_server_then_goes_away():
    answers = script(a=[ok(state="loading"), httpx.ConnectError("refused")])
    with pytest.raises(SetupError, match=r'(?s)refused.*last response: GET /a -> 200 {"state"'):
        gate_on(answers).wait([key_of("a")], timeout=0.05, interval=0)


@pytest.mark.parametrize("nothing", [None, False, [], ""])
def test_a_check_that_finds_nothing_is_unmet(nothing):
    with pytest.raises(SetupError, match=re.escape(f"its check returned {nothing!r}")):
        gate_on(script()).wait([Fact("x", lambda api: nothing)], timeout=0)


@pytest.mark.parametrize(
    "early", [httpx.ConnectError("refused"), httpx.Response(503), httpx.Response(429)]
)
def test_not_yet_even_for_a_check_that_ignores_the_status(early):
    answers = script(a=[early, early, ok()])
    fact = Fact("a answers", lambda api: api.get("/a").status_code)
    assert gate_on(answers).wait([fact], interval=0)[fact] == 200


def test_retry_after_is_honoured_up_to_the_deadline():
    answers = script(a=[httpx.Response(429, headers={"Retry-After": "3600"})])
    with pytest.raises(SetupError, match="responded with 429"):
        gate_on(answers).wait([key_of("a")], timeout=0.1, interval=0)
    assert len(answers.asked) <= 2


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_fails_at_once(status):
    answers = script(a=[httpx.Response(status, text="who are you")])
    with pytest.raises(SetupError, match=f"waiting will not help: GET /a -> {status} who are you"):
        gate_on(answers).wait([key_of("a")])
    assert len(answers.asked) == 1


def test_a_bug_in_a_check_is_not_waited_out():
    with pytest.raises(ZeroDivisionError):
        gate_on(script()).wait([Fact("x", lambda api: 1 / 0)])


def test_a_round_asks_each_question_once_with_the_given_headers():
    answers = script(a=[ok(key="A")])
    gate_on(answers).wait([key_of("a"), key_of("a")], headers={"Authorization": "token"})
    assert [request.headers["Authorization"] for request in answers.asked] == ["token"]


def test_a_round_that_mixes_snapshots_is_discarded():
    a, b = key_of("a"), key_of("b")
    answers = script(a=[ok(key="old", at=1), ok(key="new", at=2)], b=[ok(key="new", at=2)])
    assert gate_on(answers).wait([a, b], snapshot_field="at", interval=0)[a] == "new"


def test_rounds_that_always_mix_are_named_as_the_cause():
    answers = script(a=[ok(key="A", at=1)], b=[ok(key="B", at=2)])
    with pytest.raises(SetupError, match="1 of 1 rounds mixed snapshots"):
        gate_on(answers).wait([key_of("a"), key_of("b")], snapshot_field="at", timeout=0)


def test_facts_must_hold_on_distinct_snapshots_with_no_relapse_between():
    seen = [("1", 1), ("1", 1), (None, 2), ("3", 3), ("3", 3), ("4", 4), ("5", 5)]
    answers = script(a=[ok(key=key, meta={"at": at}) for key, at in seen])
    fact = key_of("a")
    found = gate_on(answers).wait([fact], snapshot_field="meta.at", snapshots=2, interval=0)
    assert found[fact] == "4"


def test_a_snapshot_that_never_changes_is_named_as_the_cause():
    answers = script(a=[httpx.Response(200, json={"key": "A"}, headers={"X-At": "s7"})])
    with pytest.raises(SetupError, match=r"(?s)on 1 of 2 snapshots.*held only on: s7"):
        gate_on(answers).wait([key_of("a")], snapshot_header="x-at", snapshots=2, timeout=0)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"snapshot_field": "misspelt"}, "No response carried the snapshot id 'misspelt'"),
        ({"snapshots": 2}, "needs snapshot_field or snapshot_header"),
        ({"snapshots": 0}, "snapshots=1 or more"),
        ({"snapshot_field": "a", "snapshot_header": "b"}, "not both"),
    ],
)
def test_snapshot_settings_that_cannot_work(options, reason):
    with pytest.raises(SetupError, match=reason):
        gate_on(script(a=[ok(key="A")])).wait([key_of("a")], **options)


def test_work_that_is_done_between_rounds_uses_none_of_the_time_out(monkeypatch):
    now = [0]
    monkeypatch.setattr("time.monotonic", lambda: now[-1])
    answers, fact = script(a=[ok(), ok(), ok(key="A")]), key_of("a")
    gate = gate_on(answers, meanwhile=lambda: now.append(now[-1] + 100))
    assert gate.wait([fact], timeout=5)[fact] == "A"


def test_no_facts_is_refused():
    with pytest.raises(SetupError, match="no facts"):
        gate_on(script()).wait([])


def test_a_fact_that_needs_what_the_surface_lacks_is_left_out():
    gate = gate_on(script(a=[ok(key="A")]), Surface("lite", lacks=frozenset({"mail"})))
    mail = key_of("b", needs="mail")
    found = gate.wait([key_of("a"), mail])
    assert (gate.met, gate.left_out) == (["a has a key"], [("b has a key", "mail")])
    assert found.get(mail) is None
    with pytest.raises(SetupError, match="did not wait for the fact 'b has a key'"):
        found[mail]
    with pytest.raises(ConfigError, match=r"Unknown capability 'male'.*: mail"):
        gate.wait([key_of("b", needs="male")])


@pytest.mark.parametrize(
    ("chunk", "headers"),
    [(b" " * 2**20, {}), (gzip.compress(b" " * 33 * 2**20, 1), {"Content-Encoding": "gzip"})],
    ids=["endless", "compressed"],
)
def test_an_answer_past_the_limit_is_refused(chunk, headers):
    answers = script(a=[httpx.Response(200, headers=headers, content=itertools.repeat(chunk))])
    with pytest.raises(SetupError, match="GET /a is larger than 32 MiB"):
        gate_on(answers).wait([key_of("a")])


def test_a_round_that_the_deadline_cut_short_does_not_blame_facts_that_held(monkeypatch):
    now = [0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    answers = script(a=[ok(key="A"), httpx.ReadTimeout("timed out")], b=[ok()])

    def slowly(request):
        now[0] += 2
        return answers(request)

    with pytest.raises(SetupError) as failure:
        gate_on(slowly).wait([key_of("a"), key_of("b")], timeout=5, interval=0)
    assert re.findall("unmet: (.) has", str(failure.value)) == ["b"]
    assert "The time ran out during a further round, at GET /a." in str(failure.value)


def test_a_redirect_shows_where_it_leads():
    answers = script(a=[httpx.Response(302, headers={"Location": "/login"})])
    with pytest.raises(SetupError, match="GET /a -> 302 to /login"):
        gate_on(answers).wait([key_of("a")], timeout=0)


def test_a_check_that_returns_the_answer_itself_waits_for_a_success():
    fact = Fact("a exists", lambda api: api.get("/a"))
    found = gate_on(script(a=[httpx.Response(404), ok()])).wait([fact], interval=0)
    assert found[fact].status_code == 200


async def never_awaited(api):
    return False


@pytest.mark.parametrize("check", [never_awaited, lambda api: filter(None, [])])
def test_a_result_that_is_always_true_is_refused(check):
    with pytest.raises(SetupError, match=r"'lazy' returned a \w+, which is always true"):
        gate_on(script()).wait([Fact("lazy", check)])
