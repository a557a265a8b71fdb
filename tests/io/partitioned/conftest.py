import pytest

from tests.io.partitioned.tables import local_cluster


@pytest.fixture(scope="package")
def cluster():
    with local_cluster() as client:
        yield client
