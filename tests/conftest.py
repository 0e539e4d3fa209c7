import os
import signal
import sys

import pytest
from hypothesis import settings

from tests.support.installation import Installation
from tests.support.programs import OptionalPrograms
from tests.support.services import cluster, postgres  # noqa: F401
from tests.support.website import Website

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests must never reach the developer's own installation or proxy.
for name in [name for name in os.environ if name.startswith("ORBWEAVE_") or name.lower().endswith("_proxy")]:
    del os.environ[name]
# Only the tests of search by meaning turn the model on.
os.environ["ORBWEAVE_EMBEDDING_MODEL"] = "off"

# Without cached byte code, each of the hundreds of processes that tests start would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# A shell's background jobs ignore SIGINT, and would pass that on to the programs that tests press Ctrl-C on.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    config.pluginmanager.register(OptionalPrograms())
    config.addinivalue_line("markers", "cluster: the test uses the cluster; set by its fixture or its parameter")


def pytest_itemcollected(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if "cluster" in item.fixturenames or any(isinstance(one, str) and one.startswith("cluster") for one in parameters):
        item.add_marker("cluster")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skipped test is a failure. {report.longrepr[-1]}"
    return report


@pytest.fixture
def website():
    started = []

    def serve(pages, **options):
        started.append(Website(pages, **options))
        return started[-1]

    yield serve
    for site in started:
        site.stop()


@pytest.fixture
def orbweave(tmp_path):
    """An installation with the default store and index."""
    return Installation(tmp_path / "home")


@pytest.fixture(params=["embedded", "cluster"])
def either_backend(request, tmp_path):
    """An installation on each search backend in turn."""
    return Installation(tmp_path / "home", **(request.getfixturevalue("cluster") if request.param == "cluster" else {}))


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """An empty store on each database in turn."""
    variables = request.getfixturevalue("postgres") if request.param == "postgres" else {}
    with Installation(tmp_path / "home", **variables).store() as opened:
        yield opened
