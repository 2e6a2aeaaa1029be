"""Rate limits, archives, groups of slots and the settings of code hosts."""

import io
import itertools
import json
import zipfile
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trivet import ConfigError, ForgeError
from trivet.config.project import parse_project
from trivet.forge import artifacts
from trivet.forge.ci import workflow_name
from trivet.forge.client import seconds_to_wait
from trivet.live.leases.suite_pools import pack
from trivet.live.plan import Plan

NOW = {"Date": "Thu, 01 Jan 1970 00:16:40 GMT"}  # 1,000 s after the epoch


@pytest.mark.parametrize(
    ("method", "status", "headers", "text", "seconds"),
    [
        ("POST", 429, {"Retry-After": "7"}, "", 7),
        ("GET", 429, {"Retry-After": "Thu, 01 Jan 1970 00:16:52 GMT"}, "", 12),
        ("GET", 429, {"Retry-After": "Thu, 01 Jan 1970 00:00:01 GMT"}, "", 0),
        ("GET", 403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1030"}, "", 31),
        ("GET", 429, {"RateLimit-Remaining": "0", "RateLimit-Reset": "1005"}, "", 6),
        ("GET", 403, {"Retry-After": "3", "X-RateLimit-Remaining": "0"}, "", 3),
        ("POST", 403, {}, "You have exceeded a secondary rate limit.", 60),
        ("GET", 429, {"Retry-After": "soon"}, "", 60),
        ("GET", 503, {"Retry-After": "2"}, "", 2),
        ("POST", 503, {"Retry-After": "2"}, "", None),
        ("GET", 503, {}, "", None),
        ("GET", 403, {"X-RateLimit-Remaining": "9", "X-RateLimit-Reset": "1030"}, "No", None),
        ("GET", 404, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1030"}, "", None),
    ],
)
def test_the_pause_is_the_one_that_the_response_asks_for(method, status, headers, text, seconds):
    request = httpx.Request(method, "http://127.0.0.1/")
    response = httpx.Response(status, headers=NOW | headers, text=text, request=request)
    assert seconds_to_wait(response) == seconds


def test_an_unstated_pause_doubles():
    response = httpx.Response(429, request=httpx.Request("GET", "http://127.0.0.1/"))
    assert [seconds_to_wait(response, earlier) for earlier in range(3)] == [60, 120, 240]


@pytest.mark.parametrize(
    "path",
    [".github/workflows/ci.yml", "o/r/.github/workflows/ci.yaml@main", "ci.yml@refs/heads/a", "ci"],
)
def test_a_workflow_is_named_by_its_file(path):
    assert workflow_name(path) == "ci"


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for name in names:
            file.writestr(name, "tea")
    return content


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "{tmp}/x", "C:x", "link/x", "."])
def test_an_archive_with_a_file_outside_its_folder_is_not_unpacked(tmp_path, name):
    (folder := tmp_path / "in").mkdir()
    (folder / "link").symlink_to(tmp_path)

    with pytest.raises(ForgeError, match=r"was not unpacked, because .* is outside"):
        artifacts.unpack(zipped("first.txt", name.format(tmp=tmp_path)), folder, "site")

    assert [*tmp_path.iterdir(), *folder.iterdir()] == [folder, folder / "link"]


def test_a_damaged_archive_leaves_an_earlier_download_whole(tmp_path):
    (tmp_path / "a").write_text("earlier")
    content = bytearray(zipped("a").getvalue())
    content[content.index(b"PK\x01\x02") + 16] ^= 1  # its checksum

    with pytest.raises(ForgeError, match="Cannot unpack"):
        artifacts.unpack(io.BytesIO(content), tmp_path, "site")

    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_symlink_in_an_archive_becomes_a_plain_file(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    [file] = artifacts.unpack(zipped("folder/", link), tmp_path, "site")
    assert (file.is_symlink(), file.read_text()) == (False, "tea")


def test_an_archive_that_is_too_large_or_not_a_zip_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ForgeError, match=r"Cannot unpack the artifact 'site'.*not a zip file"):
        artifacts.unpack(io.BytesIO(b"<html>"), tmp_path, "site")
    monkeypatch.setattr(artifacts, "MAX_UNPACKED_BYTES", 5)
    with pytest.raises(ForgeError, match="has 2 files of 6 bytes"):
        artifacts.unpack(zipped("a", "b"), tmp_path, "site")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("offset", "value"),
    [(8, 1), (10, 9), (10, zipfile.ZIP_BZIP2)],
    ids=["encrypted", "deflate64", "bzip2"],
)
def test_an_archive_in_a_form_that_no_code_host_writes_is_refused(tmp_path, offset, value):
    content = bytearray(zipped("a").getvalue())
    content[content.index(b"PK\x01\x02") + offset] = value
    with pytest.raises(ForgeError, match="'a' is encrypted, or is not compressed with Deflate"):
        artifacts.unpack(io.BytesIO(content), tmp_path, "site")
    assert list(tmp_path.iterdir()) == []


@given(st.lists(st.text("aé", min_size=1, max_size=4), min_size=1, max_size=7), st.integers(1, 7))
def test_slots_are_packed_in_order_into_the_fewest_groups(names, max_slots):
    def fits(group):
        return len(",".join(group).encode()) <= 10 and len(group) <= max_slots

    groups = pack(names, ",".join, 10, max_slots)

    assert [name for group in groups for name in group] == names
    assert all(map(fits, groups))
    for count in range(len(groups) - 1):
        for cuts in itertools.combinations(range(1, len(names)), count):
            assert not all(fits(names[a:b]) for a, b in itertools.pairwise([0, *cuts, None]))


def test_a_slot_that_is_too_big_alone_is_an_error():
    assert pack(["a" * 4996, "b"], json.dumps, 5000, 9) == [["a" * 4996], ["b"]]
    with pytest.raises(ConfigError, match=r"alone makes a shared value of 5,001 bytes.* 5,000"):
        pack(["b", "a" * 4997], json.dumps, 5000, 9)


def suite(**keys):
    live = {"kind": "live", "tests": "t", "url": "http://127.0.0.1:1", **keys}
    return parse_project(Path("pyproject.toml"), {"suites": {"live": live}}).suites["live"]


HUB = {"owner": "acme", "url": "http://127.0.0.1:2", "token": "HUB_TOKEN"}


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"forges": {"githib": HUB}}, "unknown code host 'githib'. Did you mean 'github'"),
        ({"forges": {"github": HUB}, "forge": "gitlab"}, "needs the settings 'forges.gitlab'"),
        ({"forges": {"github": {"owner": "a", "token": "T"}}}, "'token' needs the 'url'"),
        ({"forges": {"github": {"owner": "a", "url": HUB["url"]}}}, "one of 'token' and 'role'"),
        ({"forges": {"gitea": {"owner": "a", "role": "boss"}}}, "unknown role 'boss'"),
        ({"forges": {"github": HUB | {"url": "http://me:hunter22@localhost"}}}, "root of the API"),
        ({"forges": {"github": HUB | {"url": "http://localhost:port"}}}, "root of the API"),
        ({"forges": {"github": HUB | {"token": "hunter22-x"}}}, "name of an environment variable"),
    ],
)
def test_a_mistake_in_the_settings_is_named(keys, reason):
    with pytest.raises(ConfigError, match=reason) as raised:
        suite(**keys)
    assert "hunter22" not in str(raised.value)


def test_the_code_host_is_the_first_or_the_settings_or_the_variables(monkeypatch):
    def chosen(recorded=None, **keys):
        return Plan.choose(suite(**keys), None, None, None, recorded).forge

    forges = {"Gitea": {"owner": "acme"}, "github": HUB}
    assert (chosen(forges=forges), chosen(forges=forges, forge="GitHub")) == ("gitea", "github")
    monkeypatch.setenv("TRIVET_FORGE", "Gitea ")
    assert (chosen(forges=forges, forge="github"), chosen()) == ("gitea", None)
    assert chosen("github", forges=forges) == "github"
    with pytest.raises(ConfigError, match=r"TRIVET_FORGE: .* has no forges\.gitea"):
        chosen(forges={"github": HUB})


def test_a_missing_token_or_code_host_is_found_before_anything_starts(monkeypatch):
    plan = Plan.choose(suite(forges={"github": HUB}), None, None)
    plan.check(prerequisites=False)
    with pytest.raises(ConfigError, match="variable HUB_TOKEN is not set"):
        plan.check()
    monkeypatch.setenv("HUB_TOKEN", "from-a-file\r\n")
    plan.check()
    assert plan.suite.secret_values() == ["from-a-file"]
    with pytest.raises(ConfigError, match="has no code host"):
        Plan.choose(suite(pools={"repos": {"slots": "trivet:Repositories"}}), None, None).check()
