"""Matching, order, drift, placeholders and the stored format, without a browser."""

import base64
import gzip
import io
import json
import threading
import zipfile
from urllib.parse import quote

import pytest

from trivet.config.replay import ReplaySettings
from trivet.errors import SetupError
from trivet.replay import drift, har, player
from trivet.replay.exchange import SUITE, Exchange, Matching, Message, as_text, moving
from trivet.replay.placeholders import Placeholders
from trivet.replay.player import NotRecorded, Player

SETTINGS = {"paths": ["/*"], "url": "http://localhost", "reads": ["/search"]}
MATCHING = Matching(ReplaySettings(**SETTINGS, ignore=["nonce", "meta.at", "/drafts/*"]))
FORM = {"content-type": "application/x-www-form-urlencoded"}
SECRET = "k3Jq9ZxW2mP7vLb4"
JWT = f"eyJhbGciOiJIUzI1NiJ9.eyJleHAiOjF9.{SECRET}"


def exchange(line, body="", answer="", status=200, sent=None, received=None):
    method, path = line.split()
    texts = [one if isinstance(one, str) else json.dumps(one) for one in (body, answer)]
    request = Message(tuple((sent or {}).items()), texts[0])
    response = Message(tuple((received or {}).items()), texts[1])
    return Exchange(method, SUITE + path, request, status, response)


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode()


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export.txt", text)
    return as_text(file.getvalue())


def answers(replay, *lines):
    return [replay.answer(exchange(line)).response.body for line in lines]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (["GET /a?x=1&y=%20"], ["GET /a?y=+&x=1&nonce=5"], True),
        (["GET /a?x=1&x=2"], ["GET /a?x=2&x=1"], False),
        (["GET /a?x="], ["GET /a"], False),
        (["GET /a"], ["HEAD /a"], False),
        (["PUT /drafts/1"], ["PUT /drafts/2"], True),
        (
            ["PUT /a", '{"n": 10, "meta": {"at": 1}}'],
            ["PUT /a", '{"meta":{"at":2},"n":10.0}'],
            True,
        ),
        (["PUT /a", {"at": 1}], ["PUT /a", {"at": 2}], False),
        (["PUT /a", {"n": 1}], ["PUT /a", {"n": "1"}], False),
        (["PUT /a", {"n": 1}], ["PUT /a", {"n": True}], False),
        (["PUT /a", {"n": []}], ["PUT /a", {"n": {}}], False),
        (["PUT /a", [1, 2]], ["PUT /a", [2, 1]], False),
        (["PUT /a", "\udcff"], ["PUT /a", "\udcfe"], False),
    ],
)
def test_requests_are_compared_by_value(one, other, is_same):
    assert (MATCHING.key(exchange(*one)) == MATCHING.key(exchange(*other))) is is_same


@pytest.mark.parametrize(
    ("line", "body", "is_write"),
    [
        ("POST /search", "", False),
        ("POST /graphql", {"query": "query Teas { teas { name } }"}, False),
        ("POST /graphql", {"query": "query A { a } mutation B { b }"}, True),
        ("POST /saved", {"query": "green tea"}, True),
        ("DELETE /a", "", True),
    ],
)
def test_what_is_a_write(line, body, is_write):
    assert MATCHING.is_write(exchange(line, body)) is is_write


def test_reads_follow_the_writes_however_often_they_repeat():
    lines = [("GET /a", "1"), ("GET /a", "2"), ("GET /a", "3"), ("PUT /a", ""), ("GET /a", "4")]
    recorded = [exchange(line, answer=answer) for line, answer in lines]

    assert answers(Player(recorded, MATCHING), *["GET /a"] * 4) == ["1", "2", "3", "3"]
    assert answers(Player(recorded, MATCHING), "GET /a", "PUT /a", "GET /a") == ["1", "", "4"]


def test_a_read_waits_for_a_write_that_it_has_overtaken():
    recorded = [exchange("PUT /a"), exchange("GET /a", answer="new")]
    replay = Player(recorded, MATCHING)
    threading.Timer(0.05, answers, [replay, "PUT /a"]).start()
    assert answers(replay, "GET /a") == ["new"]

    with pytest.raises(NotRecorded, match="only after PUT /a"):
        answers(Player(recorded, MATCHING, patience=0), "GET /a")


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("a1 b1 W a2", "b1 a1 a1 W a2 a2", True),
        ("a1 a2", "a1 a1 a2", False),
        ("a1 W a2", "a1 a2 W", False),
        ("a1 W W", "a1 W", False),
        ("a1 b1", "a1", False),
        ("", "", True),
    ],
)
def test_a_file_stays_only_if_it_replays_what_was_just_recorded(old, new, is_same):
    def recording(steps):
        lines = {step: "PUT /w" if step == "W" else f"GET /{step[0]}" for step in steps.split()}
        return [exchange(lines[step], answer=step) for step in steps.split()]

    assert player.says_the_same(recording(old), recording(new), MATCHING) is is_same


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ([{"a": 1, "b": None, "c": [], "nonce": 1}], [{"a": 2.5, "b": {"x": 1}, "c": [1]}], []),
        ([{"17": {"a": 1}}], [{"18": {"a": 2}}], []),
        ([{"s": 1}, {"s": 1}, {"s": 2, "r": 1}], [{"s": 1}, {"s": 2, "r": 1}], []),
        ([{"a": 1}], [{"a": "1"}], ["the field a was a number, and is now a string"]),
        ([{"a": {"b": {"c": 1}}}], [{"a": {}}], ["the field a.b is gone"]),
        (
            [{"a": []}, {"a": [{"b": 1}]}],
            [{"a": []}, {"a": [{"c": 1}]}],
            ["the field a[].b is gone", "the field a[].c is new"],
        ),
        ([[1]], ["<html>"], ["the body was a list, and is now neither a JSON object nor a list"]),
    ],
)
def test_only_a_change_of_shape_is_drift(old, new, says):
    recorded = [exchange("GET /orders/7", answer=body) for body in old]
    today = [exchange("GET /orders/8", answer=body) for body in new]

    found = [finding.message for finding in drift.compare(recorded, today, MATCHING)]

    assert found == [f"GET /orders/8: {text}." for text in says]


@pytest.mark.parametrize(
    "parts",
    [
        {"answer": {"data": {"refreshToken": SECRET}}},
        {"answer": {"anything": JWT}},
        {"answer": f'<input name="csrf_token" type="hidden" value="{SECRET}">'},
        {"body": {"password": "x"}, "answer": {"key": SECRET}},
        {"body": {"password": "x"}, "answer": SECRET},
        {"body": f"user%5Bpassword%5D={SECRET}", "sent": FORM},
        {"body": {"query": f'mutation {{ signIn(password: "{SECRET}") }}'}},
        {"body": f'--b\r\nContent-Disposition: form-data; name="pwd"\r\n\r\n{SECRET}\r\n--b--'},
        {"answer": {"echo": SECRET}, "sent": {"x-api-key": SECRET}},
        {"answer": {"echo": SECRET}, "received": {"set-cookie": f"id={SECRET}; Path=/"}},
        {"received": {"x-auth-token": SECRET}},
        {"received": {"location": f"/back#access_token={SECRET}"}},
        {"received": {"location": f"/back?to=%2Fin%3Fid%3D{JWT}"}},
        {"answer": f'<input value="{SECRET}" type="hidden" name="csrf_token">'},
        {"answer": f'<body data-csrf="{SECRET}">'},
        {"answer": f"<script>window.apiKey = '{SECRET}'</script>"},
        {"answer": f"<session><token>{SECRET}</token></session>"},
        {"answer": {"clone": f"https://ada:{SECRET}@git.example/tea.git"}},
        {"body": {"password": f"%41{SECRET}"}, "answer": f"%41{SECRET}"},
        {"body": {"user": "ada", "pass": SECRET}},
        {"answer": SECRET, "sent": {"authorization": f"Basic {encoded(f'ada:{SECRET}')}"}},
    ],
)
def test_a_secret_is_found_wherever_it_travels(parts):
    original = exchange("POST /a", **parts)

    assert SECRET in repr(original)
    assert SECRET not in repr(Placeholders({}).hide([original]))


def test_a_cookie_that_scripts_cannot_read_is_secret_even_if_it_looks_like_words():
    received = {"set-cookie": "id=opensesame; HttpOnly"}
    original = exchange("GET /a", answer={"echo": "opensesame"}, received=received)

    assert "opensesame" not in repr(Placeholders({}).hide([original]))


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize(
    "spell",
    [
        lambda text: quote(quote(text, ""), ""),
        lambda text: json.dumps(json.dumps(text)),
        lambda text: text.replace("/", "&#x2F;").replace("+", r"\u002B"),
        lambda text: encoded(f"a{text}z"),
        lambda text: text.encode().hex(),
        lambda text: as_text(text.encode("utf-16")),
    ],
)
def test_a_secret_is_replaced_in_every_spelling(spell, is_declared):
    secret = f"{SECRET}/+{SECRET[::-1]}"
    original = exchange("GET /a", answer=spell(secret), sent={"x-api-key": secret})
    if is_declared:
        original = exchange("GET /a", answer=spell(secret))

    [safe] = Placeholders({"KEY": secret * is_declared}).hide([original])

    assert original.response.body[8:24] not in safe.response.body


def test_the_claims_of_a_jwt_stay_readable_and_lose_their_secrets():
    claims = {"sub": "ada-of-the-shop", "refresh_token": SECRET, "role": "cook"}
    token = f"eyJhbGciOiJIUzI1NiJ9.{encoded(json.dumps(claims)).rstrip('=')}.c2lnbmVk"

    [safe] = Placeholders({"USER": claims["sub"]}).hide([exchange("GET /a", answer=token)])

    assert json.loads(base64.urlsafe_b64decode(safe.response.body.split(".")[1] + "==")) == {
        "sub": "trivet-secret-USER-",
        "refresh_token": "trivet-secret",
        "role": "cook",
    }


@pytest.mark.parametrize("pack", [zipped, lambda text: as_text(gzip.compress(text.encode()))])
def test_an_archive_is_stored_only_if_it_has_no_secret(pack):
    placeholders = Placeholders({"KEY": SECRET})
    clean = exchange("GET /export", answer=pack("tea" * 50))

    assert placeholders.for_a_file([clean])[0].response == clean.response
    with pytest.raises(SetupError, match="GET /export has a secret inside a compressed file"):
        placeholders.for_a_file([exchange("GET /export", answer=pack("tea" * 50 + SECRET))])


@pytest.mark.parametrize(
    ("cookie", "is_kept"),
    [("sid=abcdef", False), ("auth_token=ada", False), ("has_session=true", True), ("n=1", True)],
)
def test_a_short_cookie_is_kept_only_as_a_setting_or_a_flag(cookie, is_kept):
    [safe] = Placeholders({}).hide([exchange("GET /a", received={"set-cookie": cookie})])

    assert (safe.response.header("set-cookie") == cookie) is is_kept


def test_a_redirect_gets_back_a_declared_secret_of_this_run():
    redirect = exchange("GET /a", received={"location": "/users/ada%40shop"})
    [safe] = Placeholders({"USER": "ada@shop"}).hide([redirect])

    restored = Placeholders({"USER": "bob@shop"}).restore(safe.response)

    assert restored.header("location") == "/users/bob%40shop"


def test_text_that_only_begins_like_a_secret_is_left_alone():
    original = exchange("GET /a", answer="Running test... f(...word)")

    assert Placeholders({"A": "test-password"}).hide([original])[0].response == original.response


def test_ordinary_text_is_left_alone():
    body = {"password": "Passwort", "token": "USDC", "token_type": "Bearer", "key": "a1b2c3d4e5"}
    body |= {"forgot_password": "Forgot it?", "zone": "Europe/Paris", "code": "token = '<'"}
    sent, received = {"cookie": "zone=Europe/Paris"}, {"set-cookie": "theme=dark"}
    original = exchange("GET /a", answer=body, sent=sent, received=received)

    assert Placeholders({}).hide([original])[0].response == original.response


def test_a_page_must_send_back_the_placeholder_that_it_was_given():
    def sending(token, password):
        return exchange(f"POST /b/{token}", f"csrf={token}&password={password}", sent=FORM)

    given = exchange("GET /a", answer={"csrf": JWT})
    recorded = Placeholders({}).hide([given, sending(JWT, "short")])
    token = json.loads(recorded[0].response.body)["csrf"]
    right, wrong = Placeholders({}).hide([sending(token, "other"), sending("undefined", "other")])

    assert token.startswith("eyJhbGciOiJIUzI1NiJ9.eyJleHAiOjF9.")
    assert MATCHING.key(wrong) != MATCHING.key(recorded[1]) == MATCHING.key(right)


def test_an_origin_is_moved_in_each_spelling_but_not_inside_another():
    text = r"http://a:40/x http%3A%2F%2Fa%3A40%2F http:\/\/a:40 http://a:400/"

    moved = moving("http://a:40", "http://b")(text)

    assert moved == r"http://b/x http%3A%2F%2Fb%2F http:\/\/b http://a:400/"


def test_tests_never_share_a_file_even_if_letter_case_is_ignored():
    tests = ["t[a b]", "t[a-b]", "t[A-b]", "t[a/b]", "t[é]", "t[è]", "t[]", "t", "C::t", "t" * 300]

    assert len({har.file_name(test).lower() for test in tests}) == len(tests)
    assert har.file_name("test_adding[phone-dark]") == "test_adding-phone-dark.har"


def test_a_recording_opens_as_an_editor_saves_it_and_says_when_it_is_damaged(tmp_path):
    file = tmp_path / "test_it.har"
    har.save(file, tmp_path, [exchange("GET /a", answer="é\r\n")], MATCHING)
    content = file.read_bytes()

    file.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert har.read(file, tmp_path)[0].response.body == "é\r\n"
    file.write_bytes(content.replace(b'"version": 1\n', b'"version": 2\n'))
    with pytest.raises(SetupError, match="has format 2"):
        har.read(file, tmp_path)
    file.write_bytes(content[:200])
    with pytest.raises(SetupError, match="damaged"):
        har.read(file, tmp_path)


@pytest.mark.parametrize(("answer", "is_renewed"), [(JWT, True), (SECRET, False)])
def test_only_a_recording_with_a_jwt_is_renewed_though_it_says_the_same(
    tmp_path, answer, is_renewed
):
    arguments = tmp_path / "sign_in.har", tmp_path, [exchange("POST /a", answer=answer)], MATCHING
    har.save(*arguments)

    assert not har.save(*arguments)
    assert har.save(*arguments, renew=True) is is_renewed


def test_recording_replaces_no_file_of_the_users_and_removes_only_unused_bodies(tmp_path):
    theirs, ours = tmp_path / "theirs.har", tmp_path / "ours.har"
    theirs.write_text('{"log": {"entries": []}}')
    with pytest.raises(SetupError, match="not a recording"):
        har.save(theirs, tmp_path, [exchange("GET /a")], MATCHING)
    for letter in "ab":
        har.save(ours, tmp_path, [exchange("GET /a", answer=letter * 9000)], MATCHING)

    har.remove_unused_bodies(tmp_path)

    assert [file.read_text()[0] for file in tmp_path.glob("_bodies/*.bin")] == ["b"]
