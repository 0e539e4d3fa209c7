"""Keeps optional programs optional, in every run of the tests.

A test finds only `make` and `sh` on its PATH, unless it is marked like `@pytest.mark.needs("chromium")`. A marked
test gets the real PATH, and is skipped where its program is missing.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

_ALWAYS_THERE = ("make", "sh")


class OptionalPrograms:
    """A pytest plugin."""

    def __init__(self):
        self._real_path = os.environ.get("PATH", os.defpath)
        self._bare_folder = tempfile.TemporaryDirectory(prefix="bare-path-")
        for program in filter(None, map(shutil.which, _ALWAYS_THERE)):
            Path(self._bare_folder.name, Path(program).name).symlink_to(program)

    def pytest_configure(self, config):
        config.addinivalue_line("markers", "needs(*programs): the test runs these programs, and is skipped without")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        """This runs before the test's fixtures are set up, so they get the same PATH."""
        needed = [program for marker in item.iter_markers("needs") for program in marker.args]
        if missing := [program for program in needed if not shutil.which(program, path=self._real_path)]:
            pytest.skip(f"needs {' and '.join(missing)} on PATH")
        os.environ["PATH"] = self._real_path if needed else self._bare_folder.name

    def pytest_unconfigure(self):
        os.environ["PATH"] = self._real_path
        self._bare_folder.cleanup()
