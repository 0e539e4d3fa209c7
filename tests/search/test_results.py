"""Copies, protected pages, facets, pins and the cache."""

import json
from dataclasses import asdict

import pytest

from engine.errors import BadInput
from engine.search.cache import ResultCache
from engine.search.results import Results
from engine.store.crawl import sites
from engine.store.signals import templates
from engine.store.users import pins
from tests.search.shelf import Shelf, page, page_id

COPY = {"original_id": page_id("original"), "site": "mirror", "factors": {"length": 1.2}}


def facets(results):
    return {name: {one.value: one.count for one in values} for name, values in results.facets.items() if values}


def test_copies_are_one_result_under_their_original(shelf):
    copies = [page(f"copy{n}", f"apple pie extra{n}", **COPY) for n in range(9)]
    shelf.put(page("original", "apple pie recipe"), *copies, other="apple tree in a garden")
    results = shelf.search("apple", limit=2, facets=True)
    assert [(hit.id, hit.similar) for hit in results.hits] == [(page_id("original"), 9), (page_id("other"), 0)]
    assert results.total == 2
    assert facets(results)["site"] == {"docs": 2, "mirror": 1}
    assert shelf.names("apple", limit=1, page=2) == ["other"]
    assert shelf.names("apple extra3") == ["copy3", "other"]
    assert shelf.search("apple site:mirror").total == 1
    assert len(shelf.names("apple", similar_to=page_id("copy3"))) == 10
    assert shelf.names(similar_to=12345) == []


def test_a_copy_stands_for_an_original_that_weighs_less_or_is_hidden(shelf):
    shelf.put(page("original", "apple", site_weight=0.5), page("copy", "apple", **COPY))
    assert shelf.names("apple") == ["copy"]
    shelf.put(page("original", "apple", groups=("staff",)))
    assert [(hit.id, hit.similar) for hit in shelf.search("apple").hits] == [(page_id("copy"), 0)]
    assert shelf.names(similar_to=page_id("copy")) == ["copy"]
    assert shelf.names(similar_to=page_id("original")) == []


def test_of_copies_the_one_whose_site_weighs_most_is_shown_though_it_scores_less(shelf):
    copy = {"original_id": page_id("original"), "factors": {"near_duplicate": 0.7}}
    shelf.put(
        page("original", "apple pie", site_weight=0.9),
        page("light", "apple pie", site="light", site_weight=0.95, **copy),
        page("heavy", "apple", site="heavy", **copy),
        page("hidden", "apple pie", site="hidden", site_weight=1.1, groups=("staff",), **copy),
    )
    shelf.finds(
        {"apple": "heavy", "": "heavy", "apple pie": "light", "apple site:docs": "original"}, groups=("public",)
    )
    assert shelf.names("apple", groups=("public", "staff")) == ["hidden"]


def test_nothing_of_a_protected_page_shows_outside_its_groups(shelf):
    private = {"groups": ("staff",), "site": "intranet", "category": "intranet", "language": "zh-Hans"}
    secrets = [page(f"s{n}", "report on the takeover 收购", title="Takeover report", **private) for n in range(2)]
    shelf.put(*secrets, *(page(f"p{n}", "annual report" if n < 2 else "other") for n in range(8)))
    with shelf.store.write() as db:
        pins.put(db, "report", "https://docs.test/s0")

    def seen(groups):
        queries = ("report", "takeovr", "shougou", "", "site:intranet")
        results = [shelf.search(query, groups=groups, facets=True, limit=20) for query in queries]
        completions = [shelf.searcher.complete(typed, groups) for typed in ("take", "report t", "收")]
        shown = json.dumps([[asdict(one) | {"query": ""} for one in results], completions], ensure_ascii=False).lower()
        return [one.total for one in results], [word for word in ("takeover", "intranet", "收购") if word in shown]

    assert seen(("public", "staff")) == seen(None) == ([4, 2, 2, 10, 2], ["takeover", "intranet", "收购"])
    assert seen(("public",)) == seen(("public", "sales")) == ([2, 0, 0, 8, 0], [])
    assert seen(()) == ([0] * 5, [])


def test_facets_count_the_results(shelf):
    shelf.put(
        page("a", "apple", language="en", category="Help"),
        page("b", "apple", language="en", filetype="pdf", site="blog"),
        page("c", "pear", language="fr"),
    )
    assert facets(shelf.search("apple", facets=True, limit=1)) == {
        "site": {"blog": 1, "docs": 1},
        "category": {"Help": 1},
        "language": {"en": 2},
        "filetype": {"html": 1, "pdf": 1},
    }


def test_pins_and_boosts_act_at_once_and_between_their_dates(shelf):
    shelf.put(best="apple apple apple", good="apple apple pie", fair="apple tree pie", offer="pears")

    def pin(name, **options):
        with shelf.store.write() as db:
            pins.put(db, " APPLE ", f"http://docs.test/{name}", **options)
        return shelf.names("apple")

    assert shelf.names("apple") == ["best", "good", "fair"]
    assert pin("fair", boost=10) == ["fair", "best", "good"]
    assert pin("fair", boost=10, ends="2001-01-01") == pin("offer", starts="2999-01-01") == ["best", "good", "fair"]
    assert pin("offer", starts="2001-01-01", ends="2999-01-01") == ["offer", "best", "good", "fair"]
    assert pin("good") == ["offer", "good", "best", "fair"]
    assert [name for n in range(1, 6) for name in shelf.names("apple", limit=1, page=n)] == shelf.names("apple")
    results = shelf.search("apple", facets=True)
    assert (results.total, [hit.pinned for hit in results.hits]) == (4, [True, True, False, False])
    assert facets(results)["site"] == {"docs": 4}
    assert shelf.names("apple", site="blog") == []


def test_pins_are_stored_replaced_and_removed(store):
    with store.write() as db:
        pins.put(db, "檔案  Plan", "docs.test/a")
        pin = pins.put(db, "档案 plan", "https://docs.test/a", 2, "2026-01-01", "2026-01-31")
        assert pins.every(db) == [pin]
        assert pin.ends - pin.starts == 31 * 86400
        for bad in (
            {"boost": 0},
            {"boost": float("nan")},
            {"ends": "1/2/26"},
            {"starts": "2026-02-01", "ends": "2026-01-01"},
        ):
            with pytest.raises(BadInput):
                pins.put(db, "plan", "https://docs.test/a", **bad)
        assert (pins.remove(db, "plan"), pins.remove(db, "檔案 PLAN", "docs.test/a")) == (0, 1)


@pytest.mark.parametrize(("size", "stale"), [("10", ["a"]), ("0", [])])
def test_first_pages_are_cached_until_the_index_is_said_to_change(tmp_path, size, stale):
    with Shelf.at(tmp_path, ORBWEAVE_CACHE_SIZE=size) as shelf:
        shelf.put(a="apple")
        assert shelf.names("apple") == ["a"]
        with shelf.backend.writer() as writer:
            writer.write([], [page_id("a")])
        assert shelf.names("apple") == stale
        shelf.put(b="apple")
        assert shelf.names("apple") == ["b"]


def test_the_cache_keeps_what_was_used_last():
    cache = ResultCache(2)
    for key in "abac":
        if not cache.get(key):
            cache.put(key, Results(key, 0, 0.0))
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


def test_a_running_searcher_sees_a_new_title_suffix_without_a_commit(embedded):
    with embedded.store.write() as db:
        site = sites.register(db, {"url": "https://docs.test/"})
    embedded.put(page("kettle", "It boils water fast", title="Kettle | Acme", site_id=site.id))
    for suffixes, query, title in [
        ([], "boils", "Kettle | Acme"),
        ([" | Acme"], "water", "Kettle"),
        ([], "fast", "Kettle | Acme"),
    ]:
        with embedded.store.write() as db:
            templates.replace_suffixes(db, site.id, suffixes)
        assert embedded.search(query).hits[0].title == title
