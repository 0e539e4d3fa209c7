import pytest

from tests.search.shelf import Shelf


@pytest.fixture
def shelf(either_backend):
    """An index on each backend in turn."""
    with Shelf(either_backend) as opened:
        yield opened


@pytest.fixture
def embedded(orbweave):
    with Shelf(orbweave) as opened:
        yield opened


@pytest.fixture
def clustered(tmp_path, cluster):
    with Shelf.at(tmp_path / "clustered", **cluster) as opened:
        yield opened
