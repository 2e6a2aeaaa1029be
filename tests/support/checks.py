import pytest

from trivet.errors import CheckFailed


def failure_of(check, *args, **options):
    """The findings of a check that must fail."""
    with pytest.raises(CheckFailed) as failure:
        check(*args, **options)
    return failure.value.findings


def assert_one(findings, code, *words):
    assert [finding.code for finding in findings] == [code], findings
    for word in words:
        assert word in str(findings[0])


def shadow(html, host="div id=host"):
    return f'<{host}><template shadowrootmode="open">{html}</template></{host.split()[0]}>'
