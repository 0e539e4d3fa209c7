import shutil

import pytest

from tests.support.installation import Installation
from tests.support.website import Reply, Website, links


def _page(text):
    """It answers 304 to its ETag, so a crawl only gets its text by asking for all of it."""
    return lambda seen: Reply("", 304) if seen.headers["If-None-Match"] else Reply(text, headers={"ETag": '"1"'})


@pytest.fixture(scope="package")
def shop():
    texts = {"/kettle": "It boils water", "/teapot": "It brews leaves", "/mug": "It holds cocoa"}
    pages = {path: _page(f"<title>Item{n}</title><p>{text}</p>") for n, (path, text) in enumerate(texts.items())}
    site = Website({"/": _page("<h1>Shop</h1>" + links(*pages)), **pages})
    yield site
    site.stop()


@pytest.fixture(scope="package")
def crawled_home(shop, tmp_path_factory):
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    orbweave.crawl(shop, name="shop")
    return orbweave.home


@pytest.fixture
def orbweave(crawled_home, shop, tmp_path):
    """An installation of its own that has crawled the shop."""
    shop.requests.clear()
    return Installation(shutil.copytree(crawled_home, tmp_path / "home"))
