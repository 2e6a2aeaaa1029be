"""Choosing the surface and the driver, and an address that comes from a fixture."""

import pytest

pytestmark = pytest.mark.slow


SERVER = "python -m http.server -b 127.0.0.1 {port}"
TABLE = f"""
    [tool.trivet.suites.live]
    kind = "live"
    tests = "journeys"
    start = "echo start {{surface}} >> log; exec {SERVER}"
    stop = "echo stop >> log"
    surfaces.full.capabilities = ["mail", "search"]
    surfaces.lite.capabilities = ["search"]
"""
TESTS = """
    import pytest

    @pytest.mark.needs("search")
    def test_search(api, surface):
        assert api.get("/").is_success
        assert (surface.name, surface.provides("mail")) == ("lite", False)

    @pytest.mark.needs("mail", "search")
    @pytest.mark.parametrize("turn", range(2))
    def test_mail(turn):
        raise AssertionError
"""
DRIVER = """
    import os, subprocess, sys
    from trivet import Driver

    def note(line):
        with open("log", "a") as log:
            print(line, file=log)

    class Own(Driver):
        def __init__(self, port, surface):
            self.port, self.surface = port, surface

        def start(self):
            note(f"driver {self.surface.name}")
            words = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", str(self.port)]
            self.server = subprocess.Popen(words)
            return f"http://127.0.0.1:{self.port}"

        def stop(self):
            self.server.terminate()
            note("driver stopped")

    class Unprepared(Own):
        @classmethod
        def check(cls):
            raise RuntimeError("kubectl is not installed")

    class Failing(Own):
        def start(self):
            raise RuntimeError("no cluster")

        def stop(self):
            note("undone")

    class Exiting(Failing):
        def start(self):
            raise SystemExit(0)

    class Stuck(Own):
        def stop(self):
            raise RuntimeError("still up")
"""


@pytest.fixture
def project(user_project):
    files = {"pyproject.toml": TABLE, "journeys/test_it.py": TESTS, "own.py": DRIVER}
    return user_project.write(files)


def test_the_environment_chooses_a_surface_and_a_class_that_starts_and_stops_once(project):
    project.env |= {"TRIVET_SURFACE": "lite", "TRIVET_DRIVER": "own:Own"}
    outcome = project.pytest("-n2")
    assert outcome.code == 0, outcome.output
    outcome.assert_passed("test_search")
    assert "Surface 'lite' does not provide mail, so tests were skipped: 2\n" in outcome.output
    assert project.lines("log") == ["driver lite", "driver stopped"]


def test_commands_are_told_the_surface(project):
    assert project.trivet_in_process("ready", "--surface", "lite").returncode == 0
    assert project.lines("log") == ["start lite", "stop"]


def test_attaching_starts_and_stops_nothing(project, product):
    project.pytest_in_process("--surface=lite", "--base-url", product.url).assert_passed(
        "test_search"
    )
    assert project.lines("log") == []


@pytest.mark.parametrize(
    ("driver", "reason", "log"),
    [
        ("Failing", "driver raised RuntimeError: no cluster", ["undone"]),
        ("Exiting", "own:Exiting exited before its start() returned", ["undone"]),
        ("Stuck", "driver raised RuntimeError: still up", ["driver full"]),
    ],
)
def test_a_driver_that_fails_is_reported(project, driver, reason, log):
    project.env["TRIVET_DRIVER"] = f"own:{driver}"
    done = project.trivet("ready")
    assert done.returncode == 2
    assert reason in done.stderr
    assert project.lines("log") == log


def assert_refused_at_start(project, reason, outcome):
    assert outcome.code == pytest.ExitCode.USAGE_ERROR, outcome.output
    assert reason in outcome.output
    assert "Traceback" not in outcome.output
    assert (outcome.tests, project.lines("log")) == ({}, [])


def test_an_unknown_surface_fails_at_start(project):
    reason = "Unknown surface 'light'. "
    assert_refused_at_start(project, reason, project.pytest_in_process("--surface=light"))


def test_an_unknown_capability_fails_at_start_in_workers_too(project):
    project.write({"journeys/test_it.py": TESTS.replace('needs("mail"', 'needs("male"')})
    assert_refused_at_start(project, "Unknown capability 'male'", project.pytest("-n1"))


def test_a_driver_is_checked_at_start(project):
    project.env["TRIVET_DRIVER"] = "own:Unprepared"
    assert_refused_at_start(project, "kubectl is not installed", project.pytest())


def test_a_fixture_gives_the_address_and_a_mistaken_one_is_named(user_project, product):
    fixtures = {"good": "server", "absent": "sever", "narrow": "each_time", "odd": "number"}
    table = "".join(
        f'[tool.trivet.suites.{name}]\nkind = "live"\ntests = "{name}"\nfixture = "{fixture}"\n'
        'login.viewer = "conftest:viewer"\n'
        for name, fixture in fixtures.items()
    )
    conftest = f"""
        import pytest

        @pytest.fixture(scope="session")
        def server():
            return "{product.url}"

        @pytest.fixture
        def each_time():
            return "{product.url}"

        @pytest.fixture(scope="session")
        def number():
            return 8000

        def viewer(api):
            api.post("/login", data=dict(user="viewer"))
    """
    test = "def test_{}(api): assert api.read('/me')['user'] == 'viewer'\n"
    files = {f"{name}/test_{name}.py": test.format(name) for name in fixtures}
    files["good/test_good.py"] += test.format("again")
    outcome = user_project.write(
        {**files, "pyproject.toml": table, "conftest.py": conftest}
    ).pytest_in_process()

    outcome.assert_passed("test_good", "test_again")
    assert len(product.sessions) == 1
    assert "there is no fixture 'sever'" in outcome.failure("test_absent", "error")
    assert "'each_time' needs scope=\"session\"" in outcome.failure("test_narrow", "error")
    assert "'number' must give a URL" in outcome.failure("test_odd", "error")
