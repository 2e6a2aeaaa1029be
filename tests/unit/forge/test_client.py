"""What the drivers do with the responses that a healthy code host does not give."""

import io
import json

import httpx
import pytest
from httpx import Response

from trivet import ConfigError, ForgeError, Issue
from trivet.forge import client as client_module
from trivet.forge.client import Client
from trivet.forge.github import GitHub, GitHubActions
from trivet.forge.gitlab import GitLab, GitLabPipelines

API = "https://forge.test/api"


class Script:
    """A client whose requests get these responses in turn, without a network."""

    def __init__(self, *responses):
        self.responses, self.requests = list(responses), []
        http = httpx.Client(transport=httpx.MockTransport(self._respond))
        self.api = Client(http, API, {"Authorization": "Bearer s3cr3t", "X-Key": "s3cr3t"}, 100)

    def _respond(self, request):
        self.requests.append(request)
        if isinstance(response := self.responses.pop(0), Exception):
            raise response
        return response


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(client_module, "pause", (taken := []).append)
    return taken


def moved(url, **headers):
    return Response(302, headers={"Location": url, **headers})


def page(*ids, **headers):
    return Response(200, json=[{"id": each} for each in ids], headers=headers)


@pytest.mark.parametrize(
    "other",
    ["https://blobs.test", "https://a.forge.test", "https://forge.test:8443", "http://forge.test"],
)
def test_credentials_follow_a_redirect_only_within_the_origin(other):
    first = moved("/api/renamed", **{"Set-Cookie": "session=s3cr3t; Domain=forge.test"})
    script = Script(first, moved(f"{other}/log"), Response(200, text="boiled"))

    assert script.api.text("log") == "boiled"

    assert ["s3cr3t" in str(each.headers.raw) for each in script.requests] == [True, True, False]


def test_a_link_to_another_host_is_followed_on_this_one_without_repeating_an_item():
    link = '<https://public.test/api/list?page=2>; rel="next"'
    script = Script(page(3, 2, Link=link), page(2, 1))

    assert [item["id"] for item in script.api.items("list")] == [3, 2, 1]
    assert script.requests[1].url == f"{API}/list?page=2"


@pytest.mark.parametrize(
    ("responses", "reason"),
    [
        ([page(1, Link='<list>; rel="next"')], "never end"),
        ([page(1, **{"X-Total-Count": "3"}) for _ in range(3)], "ended after 1 of its 3 items"),
        ([Response(200, text="<html>")], "is not JSON. Check that the setting `url`"),
        ([moved("/again") for _ in range(6)], "got a 302 response"),
        ([moved("https://blobs.test/a?sig=s3cr3t"), Response(403)], "blobs.test/a got a 403"),
        ([Response(200, json={"message": "Welcome"})], "is not a list. Check that the setting"),
        ([httpx.ConnectError("refused")], "api/list failed. ConnectError: refused"),
    ],
)
def test_a_list_that_cannot_be_read_whole_is_an_error(responses, reason):
    with pytest.raises(ForgeError, match=reason) as raised:
        list(Script(*responses).api.items("list"))
    assert "s3cr3t" not in str(raised.value)


@pytest.mark.parametrize(
    ("pages", "read"),
    [
        ([([], 1), ([1], 1)], []),
        ([([1], 2), ([], 2), ([2, 1], 2)], [1]),
        ([([3, 2], 3), ([2, 1], 4), ([], 4), ([4, 3], 4)], [3, 2, 1]),
    ],
    ids=["first item", "between the page and its count", "between two pages"],
)
def test_a_list_that_grows_while_it_is_read_is_returned_as_it_was(pages, read):
    script = Script(*(page(*ids, **{"X-Total-Count": str(total)}) for ids, total in pages))
    assert [item["id"] for item in script.api.items("list")] == read


def test_a_change_is_not_sent_on_to_where_it_was_redirected():
    with pytest.raises(ForgeError, match=r"DELETE .* got a 307"):
        Script(Response(307, headers={"Location": "/api/other"})).api.request("DELETE", "repo")


def test_a_rate_limited_request_is_sent_again_after_the_pause(pauses):
    script = Script(Response(429, headers={"Retry-After": "9"}), Response(201, json={"id": 1}))

    assert script.api.json("POST", "issues", {"title": "Tea"}) == {"id": 1}

    assert pauses == [9]
    assert [json.loads(each.content) for each in script.requests] == [{"title": "Tea"}] * 2


@pytest.mark.parametrize(
    ("seconds", "taken", "reason"),
    [("60", [60], "another 60 s, .* allows 100 s"), ("0", [0] * 5, "even after 5 pauses")],
)
def test_a_rate_limit_is_not_waited_for_without_end(pauses, seconds, taken, reason):
    script = Script(*(Response(429, headers={"Retry-After": seconds}) for _ in range(6)))
    with pytest.raises(ForgeError, match=reason):
        script.api.request("GET", "runs")
    assert pauses == taken


def test_a_download_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(client_module, "MAX_DOWNLOAD_BYTES", 2**20)
    endless = Response(200, content=iter(lambda: b"x" * 2**18, None))
    with pytest.raises(ForgeError, match="is over 1 MiB"):
        Script(endless).api.download("zip", io.BytesIO())


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ({}, "Give `commit` or `event`"),
        ({"workflow": "ci"}, "Give `commit` or `event`"),
        ({"commit": "abc1234"}, "a whole SHA, not 'abc1234'"),
        ({"commit": "", "event": "push"}, "a whole SHA, not ''"),
        ({"event": "push", "workflow": ""}, "`workflow` is empty"),
        ({"event": "push", "after": 1.8e9}, "`after` must come from checkpoint"),
        ({"event": "pussh"}, "Did you mean 'push'"),
    ],
)
def test_a_search_that_could_pass_by_accident_is_refused(wanted, reason):
    ci = GitHubActions(Script().api)
    for method in (ci.wait_for_run, ci.find_completed_run, ci.assert_no_run):
        with pytest.raises(ConfigError, match=reason):
            method(**wanted)


def test_assert_no_run_keeps_watching():
    run = {"id": 1, "html_url": "", "path": "ci.yml", "head_sha": "a", "event": "push"}
    lists = [[], [], [run | {"status": "pending"}]]
    script = Script(*(Response(200, json={"total_count": 0, "workflow_runs": r}) for r in lists))
    with pytest.raises(AssertionError, match=r"ci run 1 \(push at a\): queued"):
        GitHubActions(script.api).assert_no_run(event="push")


def pipelines(*names):
    fields = {"web_url": "", "sha": "a", "source": "push", "status": "running"}
    found = [fields | {"id": len(names) - n, "name": name} for n, name in enumerate(names)]
    script = Script(*(Response(200, json=found) for _ in range(4)))
    return GitLabPipelines(script.api, has_merge_requests=True)


def test_a_checkpoint_from_elsewhere_does_not_hide_a_run():
    with pytest.raises(ConfigError, match="`after` is 7, but this repository's checkpoint is 1"):
        pipelines("ci").assert_no_run(event="push", after=7, within=0)


@pytest.mark.parametrize("name", [None, "CI"])
def test_a_name_that_no_gitlab_pipeline_has_does_not_hide_a_run(name):
    with pytest.raises(AssertionError, match="No run with event='push' was expected"):
        pipelines(name).assert_no_run(event="push", workflow="ci", within=0)


def test_a_name_that_a_gitlab_pipeline_has_had_narrows_the_search():
    ci = pipelines("lint", "deploy")
    ci.assert_no_run(event="push", workflow="deploy", after=1, within=0)


def test_a_refusal_to_create_is_not_taken_for_a_name_in_use():
    refusal = {"message": "Visibility is restricted"}
    with pytest.raises(ForgeError, match="Visibility is restricted"):
        GitHub(Script(Response(422, json=refusal)).api, "acme").create_repository("tea")
    script = Script(Response(200, json={"id": 7}), Response(400, json=refusal))
    with pytest.raises(ForgeError, match="Visibility is restricted"):
        GitLab(script.api, "acme/tests").create_repository("tea")
    assert script.requests[0].url.raw_path == b"/api/namespaces/acme%2Ftests"


def test_a_gitlab_project_that_may_only_be_marked_for_deletion_counts_as_gone():
    project = {"id": 1, "path": "tea", "path_with_namespace": "Acme/tea", "web_url": ""}
    project["description"] = None
    marked = project | {"path_with_namespace": "acme/tea-1", "marked_for_deletion_on": "2026-04-01"}
    statuses = [(200, project), (202, {}), (200, marked), (400, {}), (200, project), (200, marked)]
    script = Script(*(Response(status, json=body) for status, body in statuses))
    forge = GitLab(script.api, "acme")
    repository = forge.repository("tea")

    forge.delete_repository(repository)

    assert script.responses == []
    with pytest.raises(ConfigError, match="for several labels"):
        repository.add_label(Issue(1, "", "", "", [], True), "hot, cold")
