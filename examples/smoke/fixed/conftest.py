import pytest


@pytest.fixture(scope="session")
def base_url(base_url):
    return f"{base_url}/index.html"
