import httpx
import pytest

from trivet import next_link
from trivet.errors import ConfigError, SetupError, TrivetError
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
        ({"next": "/app/n?p=2"}, "nxet", "next"),
        ({"has_more": True, "next": "/app/n?p=2"}, "following", "next"),
        ({"suivante": "https://public.test/app/n?p=2"}, "suivant", "suivante"),
        ({"links": [{"rel": "next", "href": "/app/m"}]}, "next", "links.next"),
    ],
)
def test_a_misspelt_next_page_does_not_end_the_list(body, given, meant):
    api = api_with({"/app/n": httpx.Response(200, json={"rows": [1], **body})})
    with pytest.raises(ConfigError, match=f"/n has no field '{given}', but '{meant}' shows"):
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
        ({"href": "/app/n?p=1", "links": {"first": "/app/n?p=1", "find": "/app/n{?q}"}}, "next"),
        ({"next": None, "next_cursor": "kept for later"}, "next"),
        ({"hasNextPage": False, "nextPages": []}, "nextPage"),
    ],
)
def test_the_last_page_may_leave_the_next_page_out(body, next_page):
    api = api_with({"/app/n": httpx.Response(200, json={"rows": [1], **body})})
    assert api.read_all("/n", items="rows", next_page=next_page) == [1]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"next": "/app/n?p=2"}, "'next' shows that there are more pages"),
        ({"_links": {"next": {"href": "/app/n?p=2"}}}, "'_links.next.href' shows"),
        ({"nextPageToken": "abc"}, "'nextPageToken' shows"),
        ({"@odata.nextLink": "/app/n?p=2"}, "'@odata.nextLink' shows"),
        ({"pageInfo": {"hasNextPage": True}}, "'pageInfo.hasNextPage' shows"),
        ({"total_count": 3}, "'total_count' is 3, and one page of 1 items"),
        ({"total": 3, "offset": 0}, "'total' is 3"),
        ({"page": 1, "pages": 4}, "'pages' is 4"),
        ({"meta": {"totalPages": 2}}, "'meta.totalPages' is 2"),
    ],
)
def test_a_list_that_is_paged_in_its_body_needs_a_next_page(body, reason):
    api = api_with({"/app/n": httpx.Response(200, json={"rows": [1], **body})})
    with pytest.raises(TrivetError, match=f"/n has no Link header to a next page, but {reason}"):
        api.read_all("/n", items="rows")
    assert api.read_all("/n", items="rows", next_page=lambda response: None) == [1]


def test_fields_that_are_not_about_paging_do_not_fail_a_whole_list():
    rows = [{"rel": "next", "href": "/chapter/2", "next": 2}]
    body = {"rows": rows, "total": 99, "total_count": 1, "next_invoice": "May", "next": None}
    api = api_with({"/app/n": httpx.Response(200, json=body)})
    assert api.read_all("/n", items="rows") == rows


@pytest.mark.parametrize(
    ("body", "link", "given", "reason"),
    [
        ({}, "<?p=2>; rel=next", "next", "has no field 'next', but it has a Link header"),
        ({"previous": None, "next": "?p=2"}, "", "previous", "nothing in 'previous', but 'next'"),
        ({"next": 2}, "", "next", "gave 2 for /n, which is not a URL"),
    ],
)
def test_the_wrong_kind_of_next_page_is_explained(body, link, given, reason):
    api = api_with({"/app/n": linking({"rows": [1], **body}, link)})
    with pytest.raises(ConfigError, match=reason):
        api.read_all("/n", items="rows", next_page=given)


def test_a_fields_name_may_have_dots():
    first = httpx.Response(200, json={"value": [1], "@odata.nextLink": "?p=2"})
    api = api_with({"/app/n": first, "/app/n?p=2": httpx.Response(200, json={"value": [2]})})
    assert api.read_all("/n", items="value", next_page="@odata.nextLink") == [1, 2]


@pytest.mark.parametrize(
    ("headers", "target"),
    [
        (['</2>; title="page=2"; rel="next"'], "/2"),
        (['</2>; REL="NEXT"'], "/2"),
        (['</2> ; hidden ; rel = "last next"'], "/2"),
        (["</2?a=1;b=2,3>;rel=next"], "/2?a=1;b=2,3"),
        ([r'</0>; title="a \"b\", </1>; rel=next"; rel=prev,, </2>; rel="n\ext"'], "/2"),
        (["</2>; title*=UTF-8'de'n%c3%a4chste; rel=next"], "/2"),
        (["</0>; rel=prev", "</2>; rel=next", "</3>; rel=next"], "/2"),
        (["</0>; rel=prev; rel=next"], None),
        (['</9>; rel=next; anchor="/other", </2>; rel=next; anchor="/1"'], "/2"),
        (['</next>; rel="next-archive"; title=next'], None),
        (["/2; rel='next'"], "/2"),
        (["nonsense"], None),
    ],
)
def test_link_headers_are_read_as_rfc_8288_defines_them(headers, target):
    request = httpx.Request("GET", "http://product.test/1")
    response = httpx.Response(200, headers=[("link", each) for each in headers], request=request)
    assert next_link(response) == target


def test_a_malformed_link_to_a_next_page_is_not_the_end_of_the_list():
    with pytest.raises(SetupError, match="Link header is malformed"):
        api_with({"/app/n": linking([1], '<?p=2; rel="next"')}).read_all("/n")
