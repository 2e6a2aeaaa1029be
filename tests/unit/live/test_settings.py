"""Mistakes in a live suite's table, and what a surface or a driver makes of the table."""

import re
import sys
import tomllib

import pytest

from trivet.config.project import parse_project
from trivet.errors import ConfigError, SetupError
from trivet.live.plan import Plan, live_suite

CODE = """
from trivet import Driver, Gate, Pool

def typed(door: Gate, client, extra=1): return door, client, extra
def lone(address): return address
def misspelt(gate, base_uri): ...
async def asynchronous(): ...
def broken(): return {}["key"]
class Half(Pool):
    def create(self, name, stamp): ...
    def find(self, name): ...
"""


@pytest.fixture
def choose(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("TRIVET_DRIVER", raising=False)
    (tmp_path / "users_code.py").write_text(CODE)

    def choose(keys, surface=None, url=None, driver=None):
        table = {"suites": {"live": {"kind": "live", "tests": ".", **tomllib.loads(keys)}}}
        project = parse_project(tmp_path / "pyproject.toml", table)
        return Plan.choose(live_suite(project, None), surface, url, driver)

    yield choose
    sys.modules.pop("users_code", None)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("", "needs one of 'start', 'url', 'serve', 'fixture' or 'driver'"),
        ("surfaces.a = {}", "on surface 'a'"),
        ('url = "localhost:80"', "'url' must begin with http://"),
        ('url = "http://a"\nstop = "x"', "'stop' needs 'start'"),
        ('url = "http://a"\nfixture = "x"', "'fixture' provides the URL"),
        ('url = "http://a"\nserve = "x"', "'serve' starts its own server"),
        ('url = "http://a"\nfallback = "x"', "'fallback' needs 'serve'"),
        ('url = "http://a"\ndriver = "commands"', "the driver 'commands' needs 'start'"),
        ('fixture = "x"\npools.p.slots = "a:B"', "'pools' cannot go with 'fixture'"),
    ],
)
def test_keys_that_name_no_one_deployment(choose, keys, reason):
    with pytest.raises(ConfigError, match=re.escape(reason)):
        choose(keys)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ('driver = "atach"', "Did you mean 'attach'?"),
        ('driver = "attach"', "the driver 'attach' needs 'url', or the flag --base-url"),
        ('driver = "users_code:Half"', "is not a subclass of trivet.Driver"),
        ('build = "b {apii.url}"\nservices.api.start = "s"', "Did you mean 'api.url'?"),
        ('build = "b {database.url}"', "{database.url} names no service"),
        ('services.api = { start = "s", redy = "/" }', "Did you mean 'ready'?"),
        ('services = [{ start = "s" }]', "must be a table with a 'name'"),
        ('services = [{ name = "a" }, { name = "a" }]', "two services are named 'a'"),
        ('services."a b".start = "s"', "'a b' is not a name"),
        ('env."A=B" = "c"', "cannot be the name of an environment variable"),
        ('discover = "facts.py"', "write 'facts.py' as 'module:name'"),
        ('discover = "absent:discover"', "cannot import absent:discover"),
        ('discover = "users_code:misspelt"', "parameter 'base_uri'. Did you mean 'base_url'?"),
        ('login.a = "users_code:asynchronous"', "is not a plain, synchronous function"),
        ('pools.p.slots = "users_code:Half"', "must define delete, because it defines find"),
        ('pools.p = { slots = "a:B", role = "x" }', "pool 'p' names the unknown role 'x'"),
    ],
)
def test_a_mistake_is_found_before_anything_starts(choose, keys, reason):
    with pytest.raises(ConfigError, match=re.escape(reason)):
        choose(f'start = "s"\n{keys}').check()


def test_services_may_be_a_list(choose):
    keys = 'start = "s"\nservices = [{ name = "z", start = "1" }, { name = "a", start = "2" }]'
    assert list(choose(keys).suite.services) == ["z", "a"]


SURFACES = """
    start = "up"
    stop = "down"
    setup = "seed"
    env = { A = "suite", B = "suite" }
    surfaces.full = { capabilities = ["mail"], env.B = "full" }
    surfaces.staging.url = "http://staging.test"
"""


def test_the_first_surface_is_the_default_and_adds_to_the_environment(choose):
    plan = choose(SURFACES)
    assert (plan.surface.name, plan.suite.start) == ("full", "up")
    assert plan.suite.env == {"A": "suite", "B": "full"}


def test_a_surface_with_its_own_address_does_not_run_the_suites_start_or_stop(choose):
    plan = choose(SURFACES, "staging")
    assert (plan.suite.start, plan.suite.stop, plan.surface.lacks) == (None, None, {"mail"})


def test_attaching_runs_no_command(choose):
    suite = choose(SURFACES, url="http://other.test").suite
    assert (suite.url, suite.start, suite.stop) == ("http://other.test", None, None)
    assert suite.setup is None


def test_an_unknown_driver_in_the_environment_is_blamed_on_it(choose, monkeypatch):
    monkeypatch.setenv("TRIVET_DRIVER", "nomad")
    with pytest.raises(ConfigError, match=r"TRIVET_DRIVER=nomad.*unknown driver 'nomad'"):
        choose(SURFACES)


def test_a_mistaken_address_in_the_flag_is_blamed_on_it(choose):
    with pytest.raises(ConfigError, match=r"with --base-url.*must begin with http://"):
        choose(SURFACES, url="localhost:8000")


def test_parameters_go_by_name_then_annotation_and_a_lone_one_gets_the_address(choose):
    def call(name):
        code = choose(f'start = "s"\ndiscover = "users_code:{name}"').discover()
        return code.call({"gate": "G", "api": "A", "base_url": "U"}, "base_url")

    assert (call("typed"), call("lone")) == (("G", "A", 1), "U")
    with pytest.raises(SetupError, match=r"discover raised KeyError: 'key'\n  users_code.py:8"):
        call("broken")
