import pytest
from support.live import running_product


@pytest.fixture
def product():
    with running_product() as product:
        yield product
