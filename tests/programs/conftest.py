import shutil
from contextlib import ExitStack

import pytest

from engine.store.crawl import sites
from engine.store.users import accounts
from engine.web.credentials import digest
from tests.programs.sites import DOCS, VAULT
from tests.support.installation import Installation
from tests.support.website import Website
from tests.web.serving import application


@pytest.fixture(scope="session")
def documented(tmp_path_factory):
    """The two sites, crawled once. Ada is an administrator, and she and Bo are in the vault's group.

    The API tokens are `ada`, `bo`, `ada-search` and `ada-refresh`, which is for the docs.
    """
    installation = Installation(tmp_path_factory.mktemp("documented"))
    installation.docs, installation.vault = Website(DOCS), Website(VAULT)
    with installation.store() as store, store.write() as db:
        docs = sites.register(db, {"url": installation.docs.url, "name": "docs", "drop": ".internal"})
        sites.register(db, {"url": installation.vault.url, "name": "vault", "groups": "board"})
        ada, bo = (accounts.add(db, name, None, admin=name == "ada", groups=("board",)) for name in ("ada", "bo"))
        for token, user in {"ada": ada, "bo": bo, "ada-search": ada, "ada-refresh": ada}.items():
            accounts.add_token(db, user, digest(token), token)
        accounts.limit_token(db, digest("ada-search"), "search")
        accounts.limit_token(db, digest("ada-refresh"), "refresh", docs.id)
    installation.crawl()
    yield installation
    installation.docs.stop()
    installation.vault.stop()


@pytest.fixture
def home(documented, tmp_path):
    """A copy of that installation, for a test to change."""
    copy = Installation(shutil.copytree(documented.home, tmp_path / "copy"))
    copy.docs, copy.vault = documented.docs, documented.vault
    yield copy
    documented.docs.pages = dict(DOCS)


@pytest.fixture
def server(home):
    """Starts the web application on the copy, with some settings."""
    with ExitStack() as stack:

        def start(loopback=True, **settings):
            variables = {f"ORBWEAVE_{name.upper()}": value for name, value in settings.items()}
            return stack.enter_context(application(Installation(home.home, **variables).store(), loopback))

        yield start


@pytest.fixture
def caller(server):
    """Gives a client of the application, with one of the tokens or with none."""
    web = server()
    return lambda token=None: web.visitor(headers={"authorization": f"Bearer {token}"} if token else None)
