"""A public page that starts to answer 401 or 403, or to ask for a sign-in, is hidden by the crawl that sees it."""

import json

import pytest

from engine.errors import NotFound
from engine.operate import saved_sessions
from engine.search.page_markdown import read_page
from engine.store.crawl import sites
from engine.store.indexing import withheld_pages
from spiders.settings import ITEM_PIPELINES
from tests.signals.library import link, page, prose, with_index
from tests.support.website import Reply, redirect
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


def test_a_whole_site_is_hidden_if_it_asks_for_a_sign_in_and_held_if_it_only_refuses(website, orbweave):
    form = page("Connexion", '<p>Veuillez vous identifier.</p><form><input type="password"></form>')
    site = website(PAGES)
    orbweave.crawl(site, name="town")
    with application(orbweave.store()) as web:
        stranger = web.visitor()
        snapshot = f"/snapshot/{stranger.hits('zeppelin')[0]['id']}"

        def to_form(seen):
            return form if seen.path.startswith("/connexion") else redirect(f"/connexion?retour={seen.path}", 302)

        # Like an intranet's, this provider is at a private address that the site doesn't name.
        to_provider = redirect(website({"*": form}, host="localhost").at("/oauth2/authorize?client_id=7"), 302)
        sign_ins = [to_form, to_provider, form, Reply(form, 403)]
        for answer, found in [(Reply("Forbidden", 403), 1), *((answer, 0) for answer in sign_ins)]:
            site.pages = {"*": answer}
            said = orbweave.run("crawl", "town", ok=False).stderr
            assert ("is being blocked" if found else "are now locked") in said
            assert [len(stranger.hits(word)) for word in ("zeppelin", "tangerine")] == [found] * 2
            assert stranger.get(snapshot).status_code == 404
            with pytest.raises(NotFound):
                read_page(web.store, site.at("/plan"), ("public",))
            site.pages = dict(PAGES)
            orbweave.run("crawl", "town")
            assert {hit["url"] for hit in stranger.hits("")} == {site.at(path) for path in PAGES if path != "/unlisted"}
            assert stranger.get(snapshot).status_code == 200


def test_the_teasers_of_a_lapsed_session_replace_nothing(website, orbweave):
    sessions = {"sid=member"}

    def article(n):
        return lambda seen: page(
            f"Report {n}", prose(n, 60) + f"<p>verdict</p>{prose(~n)}" * (seen.headers["Cookie"] in sessions)
        )

    site = website(with_index({f"/{n}": article(n) for n in range(6)}))
    with orbweave.store() as store, store.write() as db:
        added = sites.register(db, {"url": site.url, "name": "journal", "auth": "browser"})
    cookie = {"name": "sid", "value": "member", "domain": "127.0.0.1", "path": "/", "expires": -1, "secure": False}
    saved_sessions.save(orbweave.home, added, {"cookies": [cookie], "origins": []})
    orbweave.run("crawl", "journal")
    sessions.clear()
    assert "orbweave login journal" in orbweave.run("crawl", "journal", ok=False).stderr
    assert len(orbweave.paths("verdict")) == 6
