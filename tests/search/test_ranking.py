"""The order of hits, on both backends."""

from contextlib import closing
from math import prod

import pytest

from engine.errors import BadInput
from engine.index.ranking_profile import parse_profile
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from tests.search.shelf import name_of, page

FILLER = " ".join(f"word{n}" for n in range(20))


def test_density_place_and_nearness_raise_a_page(shelf):
    shelf.put(
        page("title", f"vacuum {FILLER}", title="Vacuum"),
        dense=f"vacuum vacuum vacuum {FILLER}",
        once=f"vacuum {FILLER}",
        phrase=f"red wine {FILLER} and more",
        near=f"red and more wine {FILLER}",
        far=f"red {FILLER} and more wine",
        half=f"red {FILLER} and more beer",
    )
    assert shelf.names("vacuum") == ["title", "dense", "once"]
    assert shelf.names("red wine") == ["phrase", "near", "far", "half"]


@pytest.mark.parametrize(
    "name", ["Tea list", "Tea for two and all", "Refunds for orders from abroad", "国外订单的退款"]
)
def test_a_title_of_any_length_counts_as_a_whole_only_if_it_is_the_query(shelf, name):
    shelf.put(page("same", FILLER, title=name), page("longer", FILLER, title=f"{name} again"))
    hits = shelf.search(name, explain=True).hits
    assert {name_of(hit.url): "title.name" in hit.explanation["shares"] for hit in hits} == {
        "same": True,
        "longer": False,
    }


def test_a_score_is_text_match_times_site_weight_times_prior(shelf):
    weights = [1000, 12, 1, 0.94, 0.001, 0]
    shelf.put(*(page(f"p{n}", "apple", site_weight=w, factors={"length": 1.5}) for n, w in enumerate(weights)))
    hits = shelf.search("apple", explain=True).hits
    text_match = hits[2].score / 1.5
    assert [hit.score for hit in hits] == pytest.approx([text_match * w * 1.5 for w in weights], rel=1e-3)
    assert [hit.relevance for hit in hits[:2]] == [1, 0.012]
    why = hits[3].explanation
    assert (why["site_weight"], why["prior"], why["factors"]) == (0.94, 1.5, {"length": 1.5})
    assert prod(why[name] for name in ("text_match", "site_weight", "prior")) == pytest.approx(hits[3].score)
    assert {name.partition(".")[0] for name in why["shares"]} == {"body"}
    assert sum(why["shares"].values()) == pytest.approx(1)


def test_equal_pages_keep_their_order_whatever_their_ids_and_arrival(shelf):
    names = [f"p{n}" for n in range(12)]
    shelf.put(*(page(name, "apple", id=n + 1) for n, name in enumerate(names)))
    orders = [shelf.names("apple", sort=sort) for sort in ("relevance", "date", "popular")]
    shelf.put(*(page(name, "apple", id=n + 1) for n, name in enumerate(reversed(names))))
    assert [shelf.names("apple", sort=sort) for sort in ("relevance", "date", "popular")] == orders
    assert [name for n in (1, 2, 3, 4) for name in shelf.names("apple", limit=5, page=n)] == orders[0]


def test_sorting_by_date_and_popularity_leaves_out_partial_matches(shelf):
    shelf.put(
        page("old", "red wine", modified=1e9, popularity=0.02),
        page("new", "red wine", modified=1.7e9, popularity=0.01),
        page("undated", "red wine wine", popularity=3),
        page("partial", "red", modified=1.8e9, popularity=9),
    )
    assert shelf.names("red wine", sort="date") == ["new", "old", "undated"]
    assert shelf.names("red wine", sort="popular") == ["undated", "old", "new"]
    assert shelf.names("red nothing", sort="date")[0] == "partial"
    assert all(0 < hit.relevance <= 1 for hit in shelf.search("red wine", sort="date", limit=1, page=2).hits)


def test_personal_ranking_favours_sites_and_a_language(shelf):
    shelf.put(
        page("plain", "apple", factors={"length": 1.1}),
        page("blog", "apple", site="blog"),
        page("both", "apple", site="blog", language="fr", factors={"length": 0.9}),
    )
    assert shelf.names("apple") == ["plain", "blog", "both"]
    assert shelf.names("apple", favoured_sites=(("blog", 1),), favoured_language="fr") == ["both", "blog", "plain"]


def test_a_profile_changes_only_the_weights_that_it_names(embedded):
    embedded.put(page("title", FILLER, title="apple"), body=f"apple {FILLER}")
    for field in ("title", "body"):
        with closing(Searcher(embedded.store, parse_profile({field: {"exact": 100}}))) as searcher:
            assert name_of(searcher.search(SearchRequest("apple")).hits[0].url) == field
    assert parse_profile({"title": {"exact": 100}}).title.loose == parse_profile({}).title.loose > 0


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"titel": {"loose": 1}}, "Did you mean 'title'"),
        ({"title": {"lose": 1}}, "Did you mean 'title.loose'"),
        ({"body": {"loose": -1}}, "body.loose=-1"),
        ({"prior": {"clicks": "many"}}, "prior.clicks=many"),
        ({"title": 2}, "title.loose"),
    ],
)
def test_a_bad_profile_is_refused_by_name(table, message):
    with pytest.raises(BadInput, match=message):
        parse_profile(table)


@pytest.mark.parametrize(
    "request_", [{"query": "x" * 501}, {"limit": 0}, {"limit": 1001}, {"page": 0}, {"page": 1001}, {"sort": "size"}]
)
def test_requests_past_a_limit_are_refused(embedded, request_):
    with pytest.raises(BadInput, match=next(iter(request_))):
        embedded.search(**request_)


def test_a_page_that_links_call_by_the_query_beats_those_that_mention_it(shelf):
    others = [page(f"other{n}", FILLER, anchors=["link"]) for n in range(20)]
    linking = [page(f"linking{n}", f"{FILLER} quokka", anchors=["link"]) for n in range(4)]
    target = page("target", FILLER, anchors=["quokka"] * 3 + ["link"])
    shelf.put(target, *linking, *others, mention=f"A quokka {FILLER}")
    first, second, *_ = shelf.search("quokka").hits
    assert name_of(first.url) == "target"
    assert first.score > 1.3 * second.score


def test_a_whole_chinese_word_beats_many_repeats_of_a_part(shelf):
    part = page(
        "part", "对数据进行备份的过程。" * 16, title="数据术语", headings=["数据术语"], emphasis=["数据备份"] * 16
    )
    shelf.put(part, whole="本系统提供档案管理与数据库备份功能。", **{f"other{n}": FILLER * 3 for n in range(20)})
    first, second = shelf.search("数据库").hits
    assert name_of(first.url) == "whole"
    assert first.score > 1.3 * second.score


def test_images_do_not_shift_the_scores_of_pages(shelf):
    shelf.put(short="Green tea", long="Black tea from the hills, and green hills. " * 5, other="Coffee")
    before = [(hit.url, hit.score) for hit in shelf.search("green tea").hits]
    shelf.put(*(page(f"{n}.png", "green leaf", kind="image", filetype="png", embedded=True) for n in range(30)))
    assert [(hit.url, hit.score) for hit in shelf.search("green tea").hits] == before
    assert shelf.search("green", filetype="image").total == shelf.search("leaf").total == 30

    shelf.put(page("0.png", "green leaf", kind="image", filetype="png"), delete=["1.png"])  # a page now links to it
    assert shelf.names("leaf") == ["0.png"]
    assert len(shelf.names("leaf filetype:png")) == 29 == shelf.backend.count() - 3
