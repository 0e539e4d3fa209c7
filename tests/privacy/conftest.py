from contextlib import closing

import pytest

from engine.search.searcher import Searcher
from tests.signals.library import Library
from tests.support.installation import Installation

SERVICES = {"embedded-sqlite": (), "cluster-sqlite": ("cluster",), "cluster-postgres": ("cluster", "postgres")}


@pytest.fixture(params=["embedded-sqlite", "cluster-postgres"])
def library(request, tmp_path):
    """Sites that are crawled in-process, with a long-lived `searcher`. Each backend and each database has a turn."""
    variables = {key: value for name in SERVICES[request.param] for key, value in request.getfixturevalue(name).items()}
    installation = Installation(tmp_path / "home", **variables)
    with installation.store() as store, closing(Searcher(store)) as searcher:
        opened = Library(store)
        opened.installation, opened.searcher = installation, searcher
        with closing(opened.sync):
            yield opened
