"""`trivet ready`, and a gate that stays shut."""

import json

import pytest

pytestmark = pytest.mark.slow


SUPPORT = """
    import os
    from pydantic import BaseModel, SecretStr
    from trivet import Fact

    def robot(api):
        return {"Authorization": f"Bearer {api.post('/token', content='robot').json()['token']}"}

    class Keys(BaseModel):
        user: str
        link: str
        deploy_key: SecretStr

    def discover(gate):
        print("The password is", os.environ["PASSWORD"])
        me = Fact("the robot is known", lambda api: api.read("/me"))
        mail = Fact("mail arrives", lambda api: api.read("/mail"), needs="mail")
        found = gate.wait([me, mail], role="robot", timeout=0)[me]
        return Keys(user=found["user"], link=f"/?t={found['token']}", deploy_key="key-of-the-keys")

    def impatient(gate):
        gate.wait([Fact("it is the admin", lambda api: api.read("/me")["admin"])], role="robot",
                  timeout=0)

    def anonymous(gate):
        gate.wait([Fact("it knows me", lambda api: api.read("/me"))])
"""


@pytest.fixture
def project(user_project, product):
    def write(discover):
        table = product.table(
            f'discover = "support:{discover}"',
            'login.robot = "support:robot"',
            'secrets = ["PASSWORD"]',
            'surfaces.full.capabilities = ["mail"]',
            "surfaces.lite = {}",
        )
        test = "def test_journey(api): api.post('/events', content='ran')"
        user_project.env["PASSWORD"] = "correct horse"
        files = {"pyproject.toml": table, "support.py": SUPPORT, "journeys/test_it.py": test}
        return user_project.write(files)

    return write


def test_it_writes_the_keys_with_their_surface_and_without_secrets(project):
    here = project("discover")
    done = here.trivet("ready", "live", "--surface", "lite", "--keys", "out/k.json", cwd="journeys")

    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        "The password is ***",
        "1 of 1 facts",
        "Surface 'lite' does not provide mail, so facts were skipped: 1",
        "Suite 'live' is ready on surface 'lite'.",
    ]
    assert json.loads((here.root / "journeys/out/k.json").read_text()) == {
        "version": 1,
        "suite": "live",
        "surface": "lite",
        "facts": ["the robot is known"],
        "left_out": [{"fact": "mail arrives", "needs": "mail"}],
        "keys": {"user": "robot", "link": "/?t=***", "deploy_key": "**********"},
    }
    assert list(here.temp.iterdir()) == []


def test_unmet_facts_exit_1_and_their_last_answer_hides_the_token(project):
    here = project("impatient")
    done = here.trivet("ready", "--keys", "keys.json")
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [
        "  unmet: it is the admin: KeyError: 'admin'",
        '    last response: GET /me -> 200 {"user": "robot", "token": "***"}',
    ]
    assert not (here.root / "keys.json").exists()


def test_a_refusal_exits_2(project):
    done = project("anonymous").trivet_in_process("ready")
    assert done.returncode == 2
    assert "waiting will not help: GET /me -> 401" in done.stderr


def test_no_journey_starts_behind_a_shut_gate_even_one_that_wants_no_keys(project, product):
    outcome = project("discover").pytest_in_process()
    assert "unmet: mail arrives: the API responded with 404" in outcome.failure(
        "test_journey", "error"
    )
    assert product.events == []


def test_a_server_that_dies_is_not_waited_out(user_project):
    table = """
        [tool.trivet.suites.live]
        kind = "live"
        tests = "journeys"
        start = "python -m http.server -b 127.0.0.1 {port}"
        discover = "support:discover"
        services.importer.start = "until [ -e asked ]; do sleep 0.02; done; echo No disk; exit 3"
        services.importer.ready = false
    """
    support = """
        from pathlib import Path
        from trivet import Fact

        def discover(gate):
            gate.wait([Fact("imported", lambda api: Path("asked").touch())])
    """
    user_project.write({"pyproject.toml": table, "support.py": support, "journeys/a.py": ""})
    done = user_project.trivet("ready")
    assert done.returncode == 2
    assert "While the gate waited, live's service importer" in done.stderr
    assert "exited with 3. Its last output:\n  | No disk" in done.stderr
