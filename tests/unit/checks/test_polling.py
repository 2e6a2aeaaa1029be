from itertools import count

import pytest
from support.checks import assert_one, failure_of

from trivet import ConfigError, eventually


@pytest.mark.parametrize(
    ("condition", "value"), [({}, 1), ({"equals": 3}, 3), ({"until": lambda n: n > 1}, 2)]
)
def test_it_returns_the_first_value_that_will_do(condition, value):
    assert eventually(count().__next__, **condition) == value


def test_a_false_value_can_be_awaited():
    assert eventually(iter([1, None]).__next__, equals=None) is None


def test_it_fails_with_the_last_value_seen():
    values = iter(["queued"])
    findings = failure_of(eventually, lambda: next(values, "failed"), equals="done", timeout=0.05)
    assert_one(findings, "never-happened", "equal 'done' in 0.05 s", "last value was 'failed'")


def test_a_failed_assertion_means_not_yet():
    def read():
        raise AssertionError("no rows")

    assert_one(failure_of(eventually, read, timeout=0.02), "never-happened", "no rows")


def test_any_other_error_ends_the_wait():
    with pytest.raises(ZeroDivisionError):
        eventually(lambda: 1 / 0, timeout=3600)


async def coroutine():
    pass


@pytest.mark.parametrize(
    ("read", "options", "reason"),
    [
        (3, {}, "needs a function"),
        (int, {"equals": 0, "until": bool}, "not both"),
        (coroutine, {}, "await"),
    ],
)
def test_misuse_is_explained(read, options, reason):
    with pytest.raises(ConfigError, match=reason):
        eventually(read, **options)
