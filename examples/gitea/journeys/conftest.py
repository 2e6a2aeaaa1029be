import pytest


@pytest.fixture
def repository(lease):
    return lease("repositories").value
