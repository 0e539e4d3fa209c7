import pytest

from tests.files.in_process import InProcess


@pytest.fixture
def orbweave(tmp_path):
    return InProcess(tmp_path / "home")
