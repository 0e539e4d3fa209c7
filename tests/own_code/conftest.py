import pytest

from tests.own_code.project import Project


@pytest.fixture
def project(tmp_path, orbweave):
    return Project.copy_of_ours(tmp_path / "project", orbweave)
