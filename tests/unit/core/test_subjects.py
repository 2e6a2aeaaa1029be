"""A subject tells two faults apart, and stays the same when only a run or a build changes."""

import random
import string
import uuid
from itertools import combinations

import pytest

from trivet.browser.recording import (
    ErrorResponse,
    FailedLoad,
    LoggedError,
    PageError,
    PolicyViolation,
)
from trivet.browser.rules import finding_for
from trivet.findings import Code, Finding
from trivet.findings.subjects import with_stable_subjects
from trivet.findings.varying_parts import stable_path


class Run:
    """All that differs between two runs, or two builds, of one application."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        host = self.random.choice(["127.0.0.1", "localhost", "[::1]"])
        self.origin = f"http://{host}:{self.random.randrange(1024, 65536)}"

    def letters(self, alphabet, length):
        return "".join(self.random.choices(alphabet, k=length))

    def hex(self, length):
        """Without both a digit and a letter, nothing can tell a hash from a word or a number."""
        signs = list(f"{self.letters('0123456789abcdef', length - 2)}7c")
        return "".join(self.random.sample(signs, length))

    def hashed(self, name):
        base64 = string.ascii_letters + string.digits + "_-"
        vite = (
            self.letters(base64, 3)
            + self.random.choice(["7Q", "XZ", "Q_"])
            + self.letters(base64, 3)
        )
        esbuild = self.letters(string.ascii_uppercase + "234567", 8)
        chosen = self.random.choice([vite, esbuild, self.hex(6), self.hex(8), self.hex(20)])
        return f"{name}-{chosen}.js"

    def id(self):
        made = str(uuid.UUID(int=self.random.getrandbits(128)))
        token = self.letters(string.ascii_letters, 20) + "a1b2"
        return self.random.choice([made, self.hex(12), self.hex(24), token, self.now()])

    def now(self):
        return str(self.random.randrange(10**12, 2 * 10**12))

    def row(self):
        return self.random.randrange(1, 5000)

    def query(self, *parts):
        return "&".join(self.random.sample(parts, len(parts)))

    def at(self, file):
        return f"    at {self.letters('abc', 2)} ({self.origin}/{file}:{self.row()}:{self.row()})"

    def response(self, path, method="GET", status=500):
        return ErrorResponse(status, f"{self.origin}/{path}", "fetch", method)


def faults_of(run):
    """No two of these are the same fault."""
    null = "TypeError: Cannot read properties of null (reading 'value')"
    return [
        run.response("api/orders"),
        run.response("api/orders", status=503),
        run.response("api/orders", "POST"),
        run.response("api/orders", "DELETE"),
        run.response(f"api/orders?{run.query('state=open', f'_={run.now()}')}"),
        run.response(f"api/orders?{run.query('state=closed', f'_={run.now()}')}"),
        run.response(f"api/orders?{run.query('page=1', 'sort=name', f'token={run.id()}')}"),
        run.response(f"api/orders?{run.query('page=2', 'sort=name', f'token={run.id()}')}"),
        run.response(f"api/orders?id={run.row()}"),
        run.response(f"api/orders?customer={run.id()}"),
        run.response(f"api/orders/{run.id()}/pdf"),
        run.response(f"api/orders/{run.id()}/mail"),
        run.response(f"assets/{run.hashed('cart')}", status=404),
        run.response(f"assets/{run.hashed('search')}", status=404),
        run.response("assets/user-settings.js", status=404),
        run.response("assets/user-messages.js", status=404),
        run.response(f"assets/main.{run.hex(8)}.min.css?v={run.row()}", status=404),
        run.response(f"font.woff2?{run.hex(6)}", status=403),
        run.response(f"font.woff2?{run.hex(6)}", status=401),
        FailedLoad(f"{run.origin}/font.woff2?{run.hex(6)}", "font", "net::ERR_EMPTY_RESPONSE"),
        FailedLoad(f"{run.origin}/{run.hashed('cart')}", "script", "net::ERR_EMPTY_RESPONSE"),
        FailedLoad(f"{run.origin}/{run.hashed('cart')}", "script", "it is HTML", True),
        FailedLoad(f"{run.origin}/{run.hashed('search')}", "script", "it is HTML", True),
        PolicyViolation("script-src", "inline script", f"{run.origin}/a.html:{run.row()}"),
        PolicyViolation("script-src", "inline script", f"{run.origin}/b.html:{run.row()}"),
        PolicyViolation("img-src", f"{run.origin}/{run.id()}.png"),
        PageError("SyntaxError: Unexpected token '<'", run.at("ads.js")),
        PageError("SyntaxError: Unexpected token '<'", run.at("app.js")),
        PageError(null, run.at(run.hashed("ads"))),
        PageError(null, run.at(f"cart.js?t={run.now()}")),
        PageError(null, run.at(f"orders/{run.row()}")),
        PageError(null, run.at("pay.html")),
        PageError("Object", content=f'{{"reason":"sold out","id":{run.row()}}}'),
        PageError("Object", content=f'{{"reason":"no card","id":{run.row()}}}'),
        PageError("Object", content='{"code":-32601}'),
        PageError("Object", content='{"code":-32602}'),
        PageError(f"Error: no order {run.id()} at {run.origin}/api?kind=a", run.at("a.js")),
        PageError(f"Error: no order {run.id()} at {run.origin}/api?kind=b", run.at("a.js")),
        LoggedError(f"Error: gave up after {run.row()} ms", run.at("a.js"), kind="exception"),
        LoggedError(f"Error: gave up after {run.row()} ms", run.at("b.js"), kind="exception"),
        LoggedError(f"Bad JSON at position {run.row()}", run.at("a.js")),
        LoggedError(f"Blocked a frame at {run.origin}/a", kind="browser"),
    ]


def subjects(faults, kind="tests"):
    named = with_stable_subjects(map(finding_for, faults), str, {} if kind == "tests" else None)
    return [(finding.code, finding.subject) for finding in named]


@pytest.mark.parametrize("kind", ["tests", "pages"])
def test_subjects_tell_faults_apart_and_survive_another_run(kind):
    def each_alone(seed):
        """Alone, so that the numbering of like subjects cannot be what tells them apart."""
        return [subjects([fault], kind)[0] for fault in faults_of(Run(seed))]

    first = each_alone(0)
    assert [one for one, other in combinations(first, 2) if one == other] == []
    for seed in range(1, 100):
        assert each_alone(seed) == first, f"seed {seed}"


def test_a_subject_reads_as_the_fault_does():
    run = Run(0)
    faults = [
        run.response("my%20api/17?t=17&q=tea&access_token=swordfish", "POST"),
        PageError("Error: no basket", run.at("assets/cart-BxK3_9aZ.js")),
    ]
    assert [subject for _, subject in subjects(faults)] == [
        "POST /my api/*?access_token=*&q=tea&t=* (status 500)",
        "Error: no basket (in /assets/cart-*.js)",
    ]


@pytest.mark.parametrize(
    ("path", "alphabet", "length", "most"),
    [
        ("/assets/user-menu-{}.js", f"{string.ascii_letters}{string.digits}_-", 8, 3),
        ("/_nuxt/{}.js", f"{string.ascii_letters}{string.digits}_-", 8, 3),
        ("/orders/{}/pdf", string.ascii_lowercase + string.digits, 11, 20),
    ],
)
def test_hardly_any_of_2000_random_names_stay_in_a_path(path, alphabet, length, most):
    run = Run(0)
    stable = [stable_path(path.format(run.letters(alphabet, length))) for _ in range(2000)]
    assert len([one for one in stable if one != path.format("*")]) <= most


@pytest.mark.parametrize(
    "path",
    [
        "/assets/team-photo-01.jpg",
        "/assets/user-settings.js",
        "/static/html5shiv.js",
        "/api/subscriptions/report2024/lengthwise",
    ],
)
def test_a_name_that_a_person_chose_stays(path):
    assert stable_path(path) == path


def test_a_number_in_a_built_site_is_part_of_a_name():
    photo = Run(0).response("2024/20240101.png", status=404)
    assert subjects([photo], "pages") == [("missing-resource", "GET /2024/20240101.png")]


def test_different_problems_with_one_subject_are_numbered_but_repeats_are_not():
    run = Run(0)
    here, there = run.at("a.js"), run.at("a.js")
    numbered = {
        run.response("photos/20240101.png"): "",
        run.response("photos/20240102.png"): " (2)",
        run.response("poll?id=1&t=1767600000001"): "",
        run.response("poll?id=1&t=1767600000002"): "",
        run.response("poll?id=2&t=1767600000003"): " (2)",
        PageError("tick 100001", here): "",
        PageError("tick 100002", here): "",
        PageError("tick 100003", there): " (2)",
        PageError("Parse error:\nno end", here): "",
        PageError("Parse error:\nno start", here): " (2)",
    }
    endings = [" (2)" * subject.endswith(" (2)") for _, subject in subjects(numbered)]
    assert endings == list(numbered.values())


def test_numbering_goes_on_through_the_checks_of_one_test():
    numbers = {}

    def check(page, times=1):
        found = Finding(code=Code.ACCESSIBILITY, pages=(page,), message="", subject="button")
        return [one.subject for one in with_stable_subjects([found] * times, str, numbers)]

    assert [*check("/"), *check("/pay"), *check("/", 2)] == [
        "button",
        "button (2)",
        "button",
        "button (3)",
    ]
