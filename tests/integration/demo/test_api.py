"""Fleet's Product API, over HTTP and SQLite."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from support.waiting import wait_until

from fleet.settings import Settings
from scenario import awkward_service, malformed_traces, new_alert
from scenario.export import NEVER, serving
from scenario.projections import attestations, write_inputs


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    data = tmp_path_factory.mktemp("fleet")
    write_inputs(data, "lite")
    with serving(Settings(data, "a/b", "secret", Path("unused"), NEVER)) as client:
        yield client


def at(collection, item):
    return f"/api/{collection}/{quote(item['key'], safe='')}"


def add(api, collection, body):
    return api.post(f"/api/{collection}", json=body).raise_for_status().json()["item"]


def refusal(response):
    assert response.json()["snapshot"]
    return response.status_code, response.json()["detail"]


def test_pages_lead_to_the_end(api):
    first = api.get("/api/edges/page/1")
    assert first.links["next"]["url"] == first.json()["next"] == "/api/edges/page/2"
    last = api.get("/api/edges/page/2").json()
    assert (len(first.json()["items"]), len(last["items"]), last["total"]) == (10, 3, 13)
    assert last["next"] is None
    assert refusal(api.get("/api/edges/page/0"))[1].startswith("number: Input should be greater")


def test_one_of_many_racing_creates_gets_the_name(api):
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: api.post("/api/alerts", json=new_alert("race")), range(8))
        assert sorted(answer.status_code for answer in answers) == [201] + [409] * 7


def test_an_old_key_cannot_remove_an_alert_that_took_over_the_name(api):
    first = add(api, "alerts", new_alert("a/b", "first"))
    api.delete(at("alerts", first)).raise_for_status()
    second = add(api, "alerts", new_alert("a/b", "second"))
    assert second["id"] != first["id"]
    assert refusal(api.delete(at("alerts", first))) == (404, "Fleet holds nothing under this key.")
    assert api.get("/api/alerts/named/a%2Fb").json()["item"]["stamp"] == "second"


def test_an_acknowledgement_needs_the_token_and_a_note_and_happens_once(api):
    alert = at("alerts", add(api, "alerts", new_alert("form")))
    token = api.get("/api/session").json()["item"]["csrf_token"]

    def send(**changes):
        form = {"csrf_token": token, "by": "On call", "reason": "Known issue", "note": "Seen."}
        return api.post(f"{alert}/acknowledgement", data=form | changes)

    wrong_token = (403, "The form's CSRF token is missing or wrong. Reload the page.")
    assert refusal(send(csrf_token="")) == refusal(send(csrf_token="é")) == wrong_token
    assert refusal(send(note=" ")) == (422, "A critical alert needs a note.")
    assert refusal(send(by="   ")) == refusal(send(by="")) == (422, "Enter your name.")
    assert refusal(send(by="n" * 81)) == (422, "Shorten your name to 80 characters or fewer.")
    assert refusal(send(note="n" * 501)) == (422, "Shorten the note to 500 characters or fewer.")
    assert refusal(send(reason="Bored")) == refusal(send(reason="")) == (422, "Choose a reason.")
    assert api.get(alert).json()["item"]["acknowledgement"] is None
    send().raise_for_status()
    assert refusal(send(by="Other")) == (409, "On call has already acknowledged this alert.")
    kept = api.get(alert).json()["item"]["acknowledgement"]
    assert kept == {"by": "On call", "reason": "Known issue", "note": "Seen."}


def test_only_a_rightly_signed_attestation_is_accepted(api):
    forged, signed = attestations("guess")[0], attestations("secret")[0]
    assert refusal(api.post("/api/attestations", json=forged)) == (
        403,
        "The attestation's signature is wrong.",
    )
    assert api.get("/api/revisions/named/storefront 5.1.0").json()["item"]["attestations"] == []
    assert add(api, "attestations", signed)["attestations"] == ["tests-passed"]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        (malformed_traces("x"), "Not an OTLP trace export: Invalid JSON"),
        (
            {"name": "twin", "kind": "contracts", "content": "name: ledger\nversion: 7.0.1"},
            "ledger 7.0.1 is already defined",
        ),
    ],
)
def test_a_bad_source_is_unhealthy_and_disturbs_nothing(api, source, problem):
    before = api.get("/api/services/page/1").json()["items"]
    added = add(api, "sources", source)
    assert not added["healthy"]
    assert added["problem"].startswith(problem)
    assert api.get("/api/services/page/1").json()["items"] == before


@pytest.mark.parametrize(
    ("file", "source"), [("contracts/gone.yaml", "Contract files"), ("traces.json", "Trace export")]
)
def test_an_unreadable_file_shows_in_its_source_while_the_rest_refreshes(tmp_path, file, source):
    write_inputs(tmp_path, "lite")
    with serving(Settings(tmp_path, "a/b", "secret", Path("unused"), interval=0.02)) as api:

        def problem():
            return api.get(f"/api/sources/named/{source}").json()["item"]["problem"] or ""

        (tmp_path / "link").symlink_to("nowhere")
        (tmp_path / "link").replace(tmp_path / file)
        wait_until(lambda: problem().startswith(f"{Path(file).name}: Cannot be read"), "the fault")
        (tmp_path / "contracts/till.yaml").write_text("name: till\nversion: 1")
        wait_until(lambda: api.get("/api/services/named/till").is_success, "the new service")


def test_a_service_with_an_awkward_name_comes_and_goes_with_its_source(api):
    source = add(api, "sources", awkward_service("x"))
    service = api.get(f"/api/services/named/{quote(source['name'], safe='')}").json()["item"]
    assert api.get(at("services", service)).json()["item"]["name"] == "R&D/<b>läb</b> 100%25 #x?"
    api.delete(at("sources", source)).raise_for_status()
    assert api.get(at("services", service)).status_code == 404


def test_fleets_own_sources_cannot_be_removed_or_replaced(api):
    own = api.get("/api/sources/named/Trace export").json()["item"]
    assert refusal(api.delete(at("sources", own))) == (
        409,
        "Only a source that was added over HTTP can be removed.",
    )
    twin = malformed_traces("x") | {"name": "Trace export"}
    assert refusal(api.post("/api/sources", json=twin)) == (
        409,
        "A source named Trace export exists.",
    )
