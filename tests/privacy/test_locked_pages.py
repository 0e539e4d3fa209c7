"""A public page that starts to answer 401 or 403 is hidden by the crawl that sees it, though no sync follows."""

import json

from engine.store.indexing import withheld_pages
from spiders.settings import ITEM_PIPELINES
from tests.signals.library import link, page, prose, with_index
from tests.support.website import Reply
from tests.web.serving import application

NO_SYNC = ("-s", "ITEM_PIPELINES=" + json.dumps(ITEM_PIPELINES | {"pipelines.index.IndexPipeline": None}))
SECRETS = ("zeppelin", "tangerine", "gooseberry", "quince")
PAGES = with_index(
    {
        "/plan": page("Plan", "<p>zeppelin</p>" + prose("plan") + link("/0", "gooseberry")),
        "/wages": page("Wages", "<p>tangerine</p>" + prose("wages")),
        "/unlisted": page("List", prose("list") + link("/1", "quince"), '<meta name="robots" content="noindex">'),
        **{f"/{n}": page(f"Street {n}", prose(n)) for n in range(4)},
    }
)


def test_a_locked_page_is_hidden_at_once_and_returns_with_its_next_answer(website, either_backend):
    orbweave, site = either_backend, website(PAGES)
    orbweave.crawl(site)
    with application(orbweave.store()) as web:
        stranger = web.visitor()
        page_id = stranger.hits("zeppelin")[0]["id"]

        def showing():
            found = [bool(stranger.hits(word)) for word in SECRETS]
            completed = stranger.get("/api/complete", params={"q": "zep"}).json()[1]
            return {*found, bool(completed), stranger.get(f"/snapshot/{page_id}").status_code == 200}

        assert showing() == {True}
        site.pages |= {"/plan": Reply("", 401), "/wages": Reply("", 403), "/unlisted": Reply("", 401)}
        orbweave.crawl(site, *NO_SYNC, ok=None)
        with web.store.read() as db:
            assert withheld_pages.count(db) == 4, "the index still holds two pages, and the anchor text of two more"
        assert showing() == {False}

        site.pages |= PAGES
        orbweave.crawl(site)
        assert showing() == {True}
        site.pages = {"*": Reply("", 401)}
        orbweave.crawl(site, *NO_SYNC, ok=None)
        assert showing() == {False}
