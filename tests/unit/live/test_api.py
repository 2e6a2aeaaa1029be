import httpx
import pytest

from trivet.errors import ConfigError, SetupError
from trivet.live.api import Api


def api_with(pages):
    def handler(request):
        assert request.url.host == "product.test"
        return pages[request.url.raw_path.decode()]

    return Api(base_url="http://product.test/app", transport=httpx.MockTransport(handler))


def linking(items, link):
    return httpx.Response(200, json=items, headers={"Link": link})


def test_link_headers_are_followed_to_the_end_and_never_to_another_origin():
    api = api_with(
        {
            "/app/n": linking([1], '<?page=3>; rel="last", <?page=2>; rel="next"'),
            "/app/n?page=2": linking([2], '<https://public.test/app/n?page=3>; rel="Next last"'),
            "/app/n?page=3": linking(["3"], '<?page=2>; rel="prev"'),
        }
    )
    assert api.read_all("/n", int) == [1, 2, 3]


@pytest.mark.parametrize("next_page", ["links.next", lambda answer: answer.json()["links"]["next"]])
def test_the_next_page_may_be_named_in_the_body(next_page):
    api = api_with(
        {
            "/app/n": httpx.Response(200, json={"rows": [1], "links": {"next": "/app/n?after=1"}}),
            "/app/n?after=1": httpx.Response(200, json={"rows": [2], "links": {"next": None}}),
        }
    )
    assert api.read_all("/n", items="rows", next_page=next_page) == [1, 2]


def test_pages_that_loop_are_refused():
    with pytest.raises(SetupError, match="pages of /n never end: they lead back"):
        api_with({"/app/n": linking([1], '</app/n>; rel="next"')}).read_all("/n")


def test_a_failed_page_is_not_the_end_of_the_list():
    api = api_with({"/app/n": linking([1], "<?p=2>; rel=next"), "/app/n?p=2": httpx.Response(404)})
    with pytest.raises(httpx.HTTPStatusError, match="404"):
        api.read_all("/n")


def test_a_list_that_was_capped_without_a_link_is_not_taken_for_whole():
    api = api_with({"/app/n": httpx.Response(200, json=[1, 2], headers={"X-Total-Count": "3"})})
    with pytest.raises(SetupError, match="/n ended after 2 of its 3 items"):
        api.read_all("/n")
    assert api.read_all("/n", next_page=lambda answer: None) == [1, 2]


@pytest.mark.parametrize(
    ("body", "given", "meant"),
    [
        ({"links": {"next": "/app/n?p=2"}}, "links.nxt", "links.next"),
        ({"links": {"next": "/app/n?p=2"}}, "link.next", "links.next"),
        ({"next_page": "/app/n?p=2"}, "nextPage", "next_page"),
        ({"next": "/app/n?p=2"}, "Next", "next"),
    ],
)
def test_a_misspelt_next_page_does_not_end_the_list(body, given, meant):
    api = api_with({"/app/n": httpx.Response(200, json={"rows": [1], **body})})
    with pytest.raises(ConfigError, match=f"/n has no field '{given}'. Did you mean '{meant}'"):
        api.read_all("/n", items="rows", next_page=given)


@pytest.mark.parametrize(
    ("body", "next_page"),
    [
        ({}, "next"),
        ({"text": "/about"}, "next"),
        ({"_links": {"self": {"href": "/app/n"}, "last": {"href": "/app/n"}}}, "_links.next.href"),
        ({"meta": {"pagination": {"last": "/app/n"}}}, "meta.pagination.next"),
        ({"last_page_url": "/app/n", "prev_page_url": "/app/n"}, "next_page_url"),
        ({"next_page": None, "next_pages": "/app/n"}, "next_page"),
        ({"hasNextPage": False, "nextPages": []}, "nextPage"),
    ],
)
def test_the_last_page_may_leave_the_next_page_out(body, next_page):
    api = api_with({"/app/n": httpx.Response(200, json={"rows": [1], **body})})
    assert api.read_all("/n", items="rows", next_page=next_page) == [1]
