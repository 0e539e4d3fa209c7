import shutil
import subprocess
import sysconfig
import venv

import pytest

from tests.operate.obstacles import ledger  # noqa: F401
from tests.support.installation import PROJECT

PACKAGES = ("crawler", "engine", "orbweave", "pipelines", "spiders")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the project to build from, since a build leaves files behind."""
    folder = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("LICENSE", "README.md", "pyproject.toml", "scrapy.cfg", "setup.py"):
        shutil.copy(PROJECT / name, folder)
    return folder


@pytest.fixture(scope="module")
def shipped(source):
    """The files that a build must hold."""
    files = (path for name in PACKAGES for path in (source / name).rglob("*") if path.is_file())
    return {path.relative_to(source).as_posix() for path in files}


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """An interpreter that has Orbweave's dependencies, but not Orbweave."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    # Python doesn't read the .pth files of a folder that one names, so the editable install stays out of sight.
    (next(folder.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin" / "python"
    attempt = subprocess.run([python, "-c", "import engine"], cwd=folder, capture_output=True, text=True)
    assert "ModuleNotFoundError" in attempt.stderr
    return python
