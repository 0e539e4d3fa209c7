"""What the store hides is hidden at once. No test here lets the index catch up before it looks."""

import shutil

import pytest

from engine.search.results import SearchRequest
from engine.search.visibility import VisibilityCheck
from engine.store.crawl import sites
from engine.store.indexing import search_state, withheld_pages
from engine.store.users import pins
from tests.signals.library import link, page, prose, with_index

PUBLIC, STAFF = ("public",), ("public", "staff")
LOGIN = {"auth": "bearer", "auth_secret_env": "TOKEN"}
SHARED = page("Budget", "<p>The budget for the harbour.</p>" + prose("shared"))
TOWN = with_index(
    {"/budget": SHARED, **{f"/{n}": page(f"Street {n}", prose(n).replace(".", " cobbles.", 1)) for n in range(6)}}
)
VAULT = with_index(
    {
        "/copy": SHARED,
        "/plan": page("Zeppelin budget", "<p>A zeppelin hangar.</p>" + link("http://a.test/0", "gooseberry")),
        "/more": page("Zeppelin crew", "<p>The budget of the zeppelin hangar.</p>" + prose("more")),
    }
)
QUERIES = ["", "budget", "zeppelin", "zepelin", "gooseberry", "goosebery", "site:b.test", "http://b.test/plan", "zep"]


def told(library, groups=PUBLIC):
    """Everything that searches and completions give away, apart from the one page with borrowed anchor text."""
    answers = {}
    for query in QUERIES:
        found = library.searcher.search(SearchRequest(query + " -intitle:0" * (not query), groups, facets=True))
        hits = sorted((hit.url, hit.title, hit.snippet, hit.similar) for hit in found.hits)
        completions = library.searcher.complete(query, groups)
        answers[query] = hits, found.total, found.suggestion, found.facets, found.related, completions
    return answers


def change(library, name, **options):
    with library.store.write() as db:
        return sites.change(db, sites.named(db, name), options)


def erase(library, name):
    with library.store.write() as db:
        sites.erase(db, sites.named(db, name).id)


def test_a_site_that_is_closed_or_removed_tells_outsiders_no_more_than_no_site(library):
    library.crawl(TOWN)
    with library.store.write() as db:
        pins.put(db, "budget", "http://b.test/plan")
    without_vault = told(library)
    library.crawl(VAULT, "b.test", category="Secrets")
    with_vault = told(library)  # which also fills the cache
    assert all(with_vault[query] != without_vault[query] for query in QUERIES)

    change(library, "b.test", groups="staff")
    assert told(library) == without_vault
    assert sorted(library.find("zeppelin", groups=STAFF)) == ["b.test/more", "b.test/plan"]
    assert "/0" in library.find("cobbles", groups=PUBLIC), "a public page is still found by its own words"

    change(library, "b.test", groups="")
    assert library.find("hangar crew", groups=PUBLIC)
    library.sync.catch_up()
    assert told(library) == with_vault

    change(library, "b.test", **LOGIN)
    assert told(library) == without_vault
    erase(library, "b.test")
    assert told(library, ("public", "b.test")) == told(library, None) == without_vault
    library.sync.catch_up()
    assert told(library) == without_vault
    assert "/0" in library.find(groups=PUBLIC)


def test_a_page_that_leaves_is_hidden_with_the_text_that_only_it_gave_to_others(library):
    secret = "<p>zeppelin</p>" + link("/0", "gooseberry") + link("/1", "paving") + '<img src="/a.png" alt="blueprint">'
    web = with_index({"/secret": page("Plan", secret), "/open": page("Open", link("/1", "paving")), **TOWN})
    web["/"] += link("/secret", "") + link("/open", "") + '<img src="/a.png">'
    web["/a.png"] = b"\x89PNG\r\n\x1a\n"
    library.crawl(web)
    assert [bool(library.find(word)) for word in ("zeppelin", "gooseberry", "blueprint filetype:image")] == [True] * 3

    library.fetch(web | {"/secret": None})
    assert [library.find(word) for word in ("zeppelin", "gooseberry", "filetype:image")] == [[], [], []]
    assert library.searcher.complete("zep", PUBLIC) == []
    assert "/1" in library.find("paving")

    library.sync.write_access()
    assert [library.find(word) for word in ("zeppelin", "gooseberry", "blueprint")] == [[], [], []]
    assert {"/0", "/1"} <= set(library.find()) and library.find("filetype:image") == ["/a.png"]
    with library.store.read() as db:
        assert withheld_pages.count(db) == 0


def test_a_site_that_is_published_brings_no_anchor_text_from_a_protected_one(library):
    library.crawl(TOWN, groups="staff")
    library.crawl(VAULT, "b.test", groups="staff")
    assert "/0" in library.find("gooseberry", groups=STAFF)
    change(library, "a.test", groups="public")
    assert library.find("gooseberry", groups=PUBLIC) == []
    assert len(library.find("cobbles", groups=PUBLIC)) == 6


@pytest.mark.parametrize("library", ["embedded-sqlite"], indirect=True)
def test_an_old_copy_of_the_index_shows_no_protected_site(library, tmp_path):
    folder = library.store.settings.home / "index"
    library.crawl(VAULT, "b.test")
    shutil.copytree(folder, tmp_path / "old")
    change(library, "b.test", groups="staff")
    library.sync.catch_up()
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "old", folder)
    assert (library.find("zeppelin", groups=PUBLIC), len(library.find("zeppelin", groups=STAFF))) == ([], 2)


@pytest.mark.parametrize("library", ["embedded-sqlite"], indirect=True)
@pytest.mark.parametrize("since", ["catch_up", "rebuild"])
def test_an_old_copy_of_the_index_shows_no_page_that_was_hidden_since(library, tmp_path, since):
    folder = library.store.settings.home / "index"
    library.crawl(VAULT, "b.test")
    shutil.copytree(folder, tmp_path / "old")
    library.fetch(VAULT | {"/plan": 401}, "b.test")
    getattr(library.sync, since)()
    assert library.searcher.search(SearchRequest("hangar")).total == 1
    shutil.rmtree(folder)
    shutil.copytree(tmp_path / "old", folder)
    library.sync.step(1)
    assert [hit.url for hit in library.searcher.search(SearchRequest("zeppelin")).hits] == ["http://b.test/more"]


def test_visible_site_ids_follow_the_store(store):
    check = VisibilityCheck(store)
    with store.write() as db:
        open_site, closed = (sites.register(db, {"url": f"{n}.test", "groups": n}) for n in ("public", "staff"))

    def visible():
        with store.read() as db:
            return [check.for_groups(db, search_state.read(db), groups).site_ids for groups in (PUBLIC, STAFF, None)]

    assert visible() == [{open_site.id}, {open_site.id, closed.id}, {open_site.id, closed.id}]
    with store.write() as db:
        sites.erase(db, closed.id)
        sites.change(db, open_site, {"groups": "board"})
    assert visible() == [set(), set(), {open_site.id}]
    with store.write() as db:
        new = sites.register(db, {"url": "new.test"})
    assert visible()[0] == {new.id}


@pytest.mark.parametrize(
    ("first", "then", "groups"),
    [
        ({"name": "public", **LOGIN}, {}, ("public-site",)),
        ({"name": "wiki", **LOGIN}, {"name": "public"}, ("wiki",)),
        ({"name": "wiki", "groups": "public"}, LOGIN, ("wiki",)),
        ({"name": "wiki", "groups": "public,staff"}, LOGIN, ("staff",)),
        ({"name": "wiki", **LOGIN}, {"auth": ""}, ("wiki",)),
        ({"name": "wiki"}, {**LOGIN, "groups": "public"}, ("public",)),
    ],
)
def test_a_site_with_a_login_is_public_only_where_that_is_said_of_it(orbweave, first, then, groups):
    with orbweave.store() as store, store.write() as db:
        assert sites.change(db, sites.register(db, {"url": "wiki.test", **first}), then).groups == groups


def test_a_change_that_starts_from_an_old_reading_keeps_the_groups(store):
    with store.write() as db:
        as_it_was = sites.register(db, {"url": "wiki.test"})
        sites.change(db, as_it_was, {"groups": "staff"})
        assert sites.change(db, as_it_was, {"weight": 2}).groups == ("staff",)
