import shutil
from contextlib import ExitStack

import pytest
from argon2 import PasswordHasher

from engine.store.crawl import sites
from engine.store.users import accounts
from tests.support.installation import Installation
from tests.support.website import Website
from tests.web.library import BLOG, GARDEN, HOSTILE, MANUAL, MARKUP, VAULT
from tests.web.serving import PASSWORD, application


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    """The three sites, crawled once. Ada is an administrator, Bo is in the vault's group, and Cy is in neither."""
    installation = Installation(tmp_path_factory.mktemp("crawled"))
    installation.garden, installation.vault, installation.hostile = served = list(
        map(Website, (GARDEN, VAULT, HOSTILE))
    )
    cheap_hash = PasswordHasher(time_cost=1, memory_cost=64).hash(PASSWORD)
    with installation.store() as store, store.write() as db:
        sites.register(db, {"url": installation.garden.url, "name": "garden", "category": "Plants"})
        sites.register(db, {"url": installation.vault.url, "name": "vault", "groups": "board"})
        sites.register(db, {"url": installation.hostile.url, "name": MARKUP, "category": MARKUP})
        accounts.add(db, "ada", cheap_hash, admin=True)
        accounts.add(db, "bo", cheap_hash, admin=False, groups=("board",))
        accounts.add(db, "cy", cheap_hash, admin=False, groups=("kitchen",))
    installation.crawl()
    yield installation
    for site in served:
        site.stop()


@pytest.fixture(scope="session")
def manuals(tmp_path_factory):
    """A manual with sections and images, and a blog."""
    installation = Installation(tmp_path_factory.mktemp("manuals"))
    installation.manual, installation.blog = Website(MANUAL), Website(BLOG)
    with installation.store() as store, store.write() as db:
        sites.register(db, {"url": installation.manual.url, "name": "manual"})
        sites.register(db, {"url": installation.blog.url, "name": "blog"})
    installation.crawl()
    yield installation
    installation.manual.stop()
    installation.blog.stop()


@pytest.fixture
def copied(crawled, tmp_path):
    """A copy of that installation, for a test to change."""
    return Installation(shutil.copytree(crawled.home, tmp_path / "copy"))


@pytest.fixture
def configured(copied):
    """Starts the application on the copy, with some settings."""
    with ExitStack() as stack:

        def start(loopback=True, **settings):
            variables = {f"ORBWEAVE_{name.upper()}": value for name, value in settings.items()}
            return stack.enter_context(application(Installation(copied.home, **variables).store(), loopback))

        yield start


@pytest.fixture
def web(configured):
    return configured()


@pytest.fixture
def tab(chromium, url):
    """Opens a tab. No script may fail or open a dialog in it, and it may ask for nothing beyond loopback.

    The test's module gives `chromium` and the server's `url`.
    """
    troubles = []

    def open_tab(**options):
        page = chromium.new_page(base_url=url, **options)
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or troubles.append(request.url))
        return page

    yield open_tab
    for context in chromium.contexts:
        context.close()
    assert troubles == []
