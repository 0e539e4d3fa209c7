"""Filters, orders and facets of fields, on both backends."""

import random
from collections import Counter
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.document import Document
from engine.errors import BadInput
from engine.field_specs import BUILT_IN_FIELDS, FieldType
from engine.index.fields.page_field_encoding import BANDS
from engine.index.fields.registry import values
from engine.index.fields.typed_values import FieldReader
from engine.model import Page
from engine.search.facet_ranges import ranges
from engine.search.field_conditions import condition
from engine.search.results import SearchRequest
from engine.search.retrievers.interface import Candidates
from engine.search.retrievers.registry import RETRIEVERS
from engine.search.searcher import Searcher
from engine.store.indexing import field_catalog
from tests.search.conftest import shelf  # noqa: F401
from tests.search.shelf import page, page_id


@pytest.fixture
def shop(shelf):  # noqa: F811
    with shelf.store.write() as db:
        types = {"colour": FieldType.KEYWORD, "category": FieldType.KEYWORD, "margin": FieldType.NUMBER}
        field_catalog.add_found(db, types)
        reader = FieldReader.of_store(db)

    def item(name, fields, body="kettle", **options):
        document = page(name, body, **options)
        read = reader.read(Page(document.id, 1, 0, document.url, "docs.test"), Document(fields=fields))
        document.fields, document.field_values = read.shown, read.values
        return document

    shelf.item = item
    shelf.put(
        item("a", {"brand": "Mirabel", "price": 19.9, "tags": ["steel", "eco"], "published": "2025-12-31T23:00Z"}),
        item("b", {"brand": "MIRABEL", "price": "1.299,00 €", "tags": ["steel"], "published": "2026年3月5日"}),
        item("c", {"brand": "Mirabel", "price": 100, "sku": "KT-4471", "category": "Tea Things"}),
        item("d", {"brand": 'Old "Oak" OR Co', "price": 0, "colour": "2024-01-01T00:00:00+02:00"}),
        item("e", {"price": "on request", "published": [None]}, body="kettle std::vector error: foo"),
        item("secret", {"brand": "Hush", "price": 7777, "margin": 40}, groups=("staff",), site_id=2, site="staff"),
    )
    return shelf


def counts(results, name):
    return {one.value: one.count for one in results.facets.get(name, ())}


def test_filters_and_orders(shop):
    shop.finds(
        {
            "KT-4471": "c",
            "mirabel": "a b c",
            "kettle BRAND:mirabel": "a b c",
            "-brand:mirabel": "d e",
            "price:<100": "a d",
            "price:<=100": "a c d",
            "price:>100": "b",
            "price:19.9..100": "a c",
            "price:19.9..<100": "a",
            "price:1,299": "b",
            "price:>0 price:<1000": "a c",
            "price:0..1 price:1000..2000": "b d",
            "price:>1000 OR tags:eco": "a b",
            "tags:steel tags:eco": "a b",
            "tags:steel AND tags:eco": "a",
            "tags:(eco OR wood)": "a",
            "published:2025": "a",
            "published:>2025-12": "b",
            "published:2025-12-31..2026年3月5日": "a b",
            'category:"tea things"': "c",
        }
    )
    assert shop.names(filters=('brand:old "oak" or co',)) == ["d"]
    assert shop.search("std::vector").hits[0].fields == {}
    assert shop.names(category="Tea Things") == ["c"]
    assert shop.names("kettle", sort="price") == list("dacbe")
    assert shop.names("kettle", sort="-Price") == list("bcade")
    assert shop.names("tags:steel", sort="-published") == list("ba")
    assert shop.search("price:1299").hits[0].fields == {
        "brand": "MIRABEL",
        "price": 1299,
        "tags": ["steel"],
        "published": "2026-03-05T00:00:00Z",
    }


@settings(max_examples=60)
@given(st.lists(st.integers(-40, 40).map(lambda n: n / 4) | st.floats(-1e20, 1e20, width=64, allow_subnormal=False)))
@example([-900, -90, -9, -0.9, 0, 1, 1, 1, 20, 20, 20, 300, 300, 300, 4000, 4000, 4000])
def test_each_number_is_in_the_one_range_that_counts_it(numbers):
    spec = BUILT_IN_FIELDS["price"]
    pages = [page("p", field_values={spec: [number + 0]}) for number in numbers]
    bands = Counter(values(one)[BANDS][0].removeprefix("price:") for one in pages)
    counted = ranges(bands)
    assert sum(one.count for one in counted) == len(numbers)
    for one in counted:
        limits = condition(spec, one.value)
        assert sum(limits.low <= number < limits.high for number in numbers) == one.count


def test_what_is_no_filter_is_explained_or_refused(shop):
    assert [shop.search(query).notices for query in ("std::vector", "error: foo", "https://a.test")] == [[]] * 3
    assert shop.names("std::vector") == shop.names("error: foo") == ["e"]
    misspelt, wordy = shop.search("kettle prise:<100"), shop.search("kettle price:cheap")
    assert (misspelt.total, wordy.total) == (5, 5)
    assert "Did you mean 'price'?" in misspelt.notices[0] and "price takes a number" in wordy.notices[0]
    for request, message in (
        ({"filters": ("brnd:x",)}, "Unknown field 'brnd'. Did you mean 'brand'"),
        ({"filters": ("price:10-20",)}, "price takes a number"),
        ({"filters": ("brand",)}, "NAME:VALUE"),
        ({"sort": "-prise"}, "Did you mean '-price'"),
        ({"sort": "brand"}, "Only numbers and dates"),
    ):
        with pytest.raises(BadInput, match=message):
            shop.search(**request)


def test_a_facet_is_counted_without_its_own_filter(shop):
    results = shop.search("kettle brand:mirabel", filters=("price:..100",), facets=True)
    assert results.total == 2
    assert counts(results, "brand") == {"Mirabel": 2, 'Old "Oak" OR Co': 1}
    assert sum(counts(results, "price").values()) == 3
    assert counts(results, "tags") == {"steel": 1, "eco": 1}
    everything = shop.search(facets=True)
    assert counts(everything, "brand")["Mirabel"] == 3
    assert counts(everything, "published") == {"2026": 1, "2025": 1}
    assert counts(everything, "colour") == {"2024-01-01T00:00:00+02:00": 1}
    assert counts(shop.search(groups=None, site="staff", facets=True), "site") == {"docs": 5, "staff": 1}


def test_a_hidden_page_shows_in_no_facet_range_message_or_completion(shop):
    def answers():
        searches = [shop.search(query, facets=True) for query in ("", "brand:hush", "margin:>1", "margn:5", "hush")]
        with pytest.raises(BadInput) as refusal:
            shop.search(sort="margin")
        completions = [shop.searcher.complete(typed, ("public",)) for typed in ("hu", "brand:hu", "margin:ket")]
        return [(one.total, one.facets, one.notices) for one in searches], str(refusal.value), completions

    assert shop.names("margin:>1", groups=("staff",)) == ["secret"]
    with_it = answers()
    shop.put(delete=["secret"])
    assert answers() == with_it


class _Hunch:
    """A retriever that finds every page which passes the filters, though none has the query's words."""

    def __init__(self, store, profile):
        pass

    def state(self, db):
        return None

    def retrieve(self, search):
        return Candidates(0.5, dict.fromkeys(search.allowed(list(map(page_id, [*"abcde", "secret"]))), 1.0))


def test_filters_facets_and_orders_hold_for_pages_found_by_meaning(shop, monkeypatch):
    monkeypatch.setitem(RETRIEVERS, "meaning", _Hunch)
    with closing(Searcher(shop.store)) as searcher:
        for mode in ("auto", "meaning"):
            query = "what boils water brand:mirabel price:<1000"
            results = searcher.search(SearchRequest(query, mode=mode, sort="-price", facets=True, autocorrect=False))
            assert [hit.fields["price"] for hit in results.hits] == [100, 19.9]
            assert counts(results, "brand") == {"Mirabel": 2, 'Old "Oak" OR Co': 1}


def test_each_facet_value_finds_as_many_results_as_it_says(shop):
    chance, items = random.Random(1), []
    for n in range(150):
        fields = {"colour": chance.choice(["Red", "red", "Blue"]), "tags": chance.sample("abcd", 2)}
        fields |= {"price": round(chance.lognormvariate(3, 2), 3), "margin": chance.randint(-30, 30) / 10}
        items.append(shop.item(f"p{n}", fields, body="pan"))
        if n % 10 == 0:
            items.append(shop.item(f"copy{n}", fields | {"tags": ["a"]}, body="pan", original_id=page_id(f"p{n}")))
    shop.put(*items[:80])
    shop.put(*items[80:])
    results = shop.search("pan", facets=True, sort="margin", limit=200)
    margins = [hit.fields["margin"] for hit in results.hits]
    assert (results.total, margins) == (150, sorted(margins))
    for name in ("colour", "tags", "price", "margin"):
        said = counts(results, name)
        assert 1 < len(said) <= 6
        assert {value: shop.search(f"pan {name}:{value}", limit=1).total for value in said} == said
    assert [Counter(counts(results, name)).total() for name in ("price", "margin")] == [150, 150]


def test_a_value_that_is_rare_in_one_commit_is_still_counted_whole(shop):
    shop.put(*(shop.item(f"p{n}", {"tags": [f"tag{n // 2}-{k}" for k in range(50)]}) for n in range(8)))
    shop.put(*(shop.item(f"q{n}", {"tags": ["wood"]}) for n in range(3)))
    crowd = (shop.item(f"r{n}", {"tags": [f"other{n // 2}-{k}" for k in range(50)]}) for n in range(8))
    shop.put(*crowd, shop.item("lone", {"tags": ["wood"]}))
    assert counts(shop.search(facets=True), "tags")["wood"] == 4
