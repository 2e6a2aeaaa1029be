from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trivet.hosting.static_site import StaticSite

NAMES = ["index.html", "a b/año 100%.html", "guide/index.html", "about.html", "q?#.txt"]
PIECES = ["..", ".", "", "%2e%2e", "%2f", "\\", "%00", "guide", "link", "site", "site-old", "x.txt"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("host")
    for name in [*(f"site/{name}" for name in NAMES), "x.txt", "site-old/x.txt", "index.html"]:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(name)
    (top / "site/link").symlink_to(top)
    return top / "site"


@settings(max_examples=400)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=5))
def test_no_path_leads_outside_the_folder(root, pieces):
    found = StaticSite(root=root).locate("/" + "/".join(pieces))

    assert found in (None, root, root / "guide", *(root / name for name in NAMES))


@pytest.mark.parametrize(
    "path", ["/../x.txt", "/%2e%2e/x.txt", "/link/x.txt", "/../site-old/x.txt"]
)
def test_known_ways_out_are_closed(root, path):
    assert StaticSite(root=root).locate(path) is None


@given(name=st.sampled_from(NAMES), prefix=st.sampled_from(["/", "/docs/", "/a ñ/v1/"]))
def test_every_file_is_found_by_its_escaped_path(root, name, prefix):
    assert StaticSite(root=root, prefix=prefix).locate(quote(prefix + name)) == root / name


@pytest.mark.parametrize(
    ("path", "name"),
    [("/d/guide/", "guide/index.html"), ("/d/guide", "guide"), ("/d/about", "about.html")],
)
def test_pretty_paths(root, path, name):
    assert StaticSite(root=root, prefix="/d/").locate(path) == root / name


def test_nothing_is_found_beside_the_prefix(root):
    assert StaticSite(root=root, prefix="/d/").locate("/about.html") is None
