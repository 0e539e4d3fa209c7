"""The fields that a page has with no set-up, and the rules that read others."""

import json

import pytest

from engine.document import Resource
from engine.errors import BadInput
from engine.extract.extraction import extract
from engine.extract.html.fields.rules import RulePage, check
from engine.extract.written_values import read_date, read_number
from engine.field_specs import FieldRule, RuleSource
from engine.timestamps import iso

URL = "https://shop.test/kitchen/kettle-1?colour=red"


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def product(**values):
    return {"@type": "Product", "name": "Kettle", **values}


def read(markup, **options):
    return extract(Resource(URL, markup.encode(), {"content-type": "text/html; charset=utf-8"}, **options))


def test_a_graph_is_read_through_its_references():
    steps = [{"position": 2, "item": {"@id": "/k", "name": "Kettles"}}, {"position": "1", "name": "Home &amp; Co"}]
    graph = [
        {"@type": "Organization", "name": "Shop", "image": "/logo.png"},
        {"@type": "WebPage", "author": "Webmaster", "primaryImageOfPage": {"@id": "#photo"}},
        {"@type": "ImageObject", "@id": "#photo", "contentUrl": "../k.png"},
        {"@type": "Person", "@id": "#ada", "name": "Ada"},
        {"@type": ["Article"], "author": [{"@id": "#ada"}, "Bo"], "keywords": "tea, steel"},
        {"@type": "BreadcrumbList", "itemListElement": steps},
    ]
    assert read(json_ld({"@graph": graph})).fields == {
        "author": ["Ada", "Bo"],
        "tags": ["tea", "steel"],
        "image": "https://shop.test/k.png",
        "breadcrumb": ["Home & Co", "Kettles"],
    }


@pytest.mark.parametrize(
    "offers",
    [
        {"price": "19.90", "priceCurrency": "eur"},
        [{"price": 30, "priceCurrency": "EUR"}, {"price": 19.9, "priceCurrency": "EUR"}],
        [{"price": 19.9, "priceCurrency": "EUR"}, {"price": 17, "priceCurrency": "GBP"}],
        {"@type": "AggregateOffer", "lowPrice": "19.9", "highPrice": 40, "priceCurrency": "EUR"},
        {"priceCurrency": "EUR", "offers": [{"price": 25}, {"price": "19.9"}]},
        {"priceSpecification": [{"price": 19.9, "priceCurrency": "EUR"}]},
    ],
)
def test_the_price_is_that_of_the_lowest_offer(offers):
    assert read(json_ld([product(offers=offers)])).fields == {"price": 19.9, "currency": "EUR"}


def test_a_list_of_products_lends_no_price_to_its_page():
    listed = json_ld([product(offers={"price": 5}), product(name="Pan", offers={"price": 9})])
    assert read(f"<title>Kitchen</title>{listed}").fields == {}
    assert read(f"<title>Pan – Shop</title>{listed}").fields == {"price": 9}


def test_microdata_keeps_a_review_apart_from_its_product():
    markup = """<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Kettle</h1>
    <img itemprop="image" src="/k.png"><p class="internal" itemprop="sku">K-1</p>
    <div itemprop="review" itemscope><b itemprop="author">Critic</b></div>
    <p itemprop="brand" itemscope><a itemprop="name" href="/m">Mirabel</a></p>
    <p itemprop="aggregateRating" itemscope><meta itemprop="ratingValue" content="4.5"></p>
    <p itemprop="offers" itemscope><span itemprop="price" content="1299.00">1.299 €</span>
    <link itemprop="availability" href="http://schema.org/OutOfStock"></p></div>"""
    assert read(markup, drop=".internal").fields == {
        "image": "https://shop.test/k.png",
        "brand": "Mirabel",
        "rating": 4.5,
        "price": 1299,
        "availability": "OutOfStock",
    }


def test_meta_tags_and_the_markup_of_other_search_tools():
    tags = {
        "product:price:amount": "12.5",
        "og:availability": "in stock",
        "og:image": "javascript:alert(1)",
        "article:author": "https://social.test/ada",
        "article:published_time": "2024-03-05",
        "article:modified_time": "2025-01-02",
        "docsearch:version": "1.10",
        "docsearch:audience": "admins,users",
    }
    markup = "".join(f'<meta property="{name}" content="{value}">' for name, value in tags.items())
    markup += """<b data-pagefind-filter="Colour">Red</b><b data-pagefind-filter="Colour:Blue, dark"></b>
    <i data-pagefind-sort="weight[data-g], size" data-g="750">007</i>"""
    document = read(markup)
    assert iso(document.modified) == "2025-01-02T00:00:00Z"
    assert document.fields == {
        "price": 12.5,
        "availability": "InStock",
        "published": "2024-03-05",
        "version": "1.10",
        "audience": ["admins", "users"],
        "colour": ["Red", "Blue, dark"],
        "weight": 750,
        "size": "007",
    }


@pytest.mark.parametrize("odd", [None, 5, "x", [], [[]], {"@id": 5}, {"@type": {}}, {"name": {"name": []}}, True])
def test_json_ld_of_any_shape_leaves_the_page_readable(odd):
    keys = ("offers", "brand", "image", "author", "hasVariant", "aggregateRating", "breadcrumb", "mainEntity", "@graph")
    document = read(json_ld([odd, product(**dict.fromkeys(keys, odd), sku="K-1")]) + "<p>Boils water.")
    assert (document.problem, document.text, document.fields["sku"]) == (None, "Boils water.", "K-1")


@pytest.mark.parametrize(
    ("source", "expression", "values"),
    [
        ("css", "ul.sizes li", ["S", "M L"]),
        ("css", "li::attr(data-n)", ["1"]),
        ("css", "time", ["2024-03-05"]),
        ("css", "time::text", ["Tuesday"]),
        ("meta", "Shop:Aisle", ["7"]),
        ("jsonld", "offers.seller", ["Ann", "Bo"]),
        ("jsonld", "$.offers[1].seller.name", ["Bo"]),
        ("jsonld", "Product.additionalProperty[name=Power].value", ["2200"]),
        ("url", "/*/", ["kitchen"]),
        ("url", "/kitchen/{model}", ["kettle-1"]),
        ("url", r"colour=(\w+)", ["red"]),
        ("url", "/garden/*", []),
    ],
)
def test_a_rule_reads_its_values(source, expression, values):
    properties = [{"name": "Height", "value": 20}, {"name": "Power", "value": 2200}]
    markup = json_ld(product(offers=[{"seller": "Ann"}, {"seller": {"name": "Bo"}}], additionalProperty=properties))
    markup += """<meta name="shop:aisle" content="7"><ul class="sizes"><li data-n="1">S<li>M<br>L</ul>
    <time datetime="2024-03-05">Tuesday</time>"""
    assert RulePage(URL, lambda: markup).values(FieldRule("x", RuleSource(source), expression)) == values


@pytest.mark.parametrize(("source", "expression"), [("css", "p[["), ("jsonld", "a..b"), ("url", "(a"), ("meta", " ")])
def test_a_malformed_rule_is_refused(source, expression):
    with pytest.raises(BadInput):
        check(FieldRule("x", RuleSource(source), expression))


def test_numbers_are_read_as_people_write_them():
    expected = {
        ("1.299,00 €", "en"): 1299,
        ("¥1,299", "ja"): 1299,
        ("1.299 €", None): 1299,
        ("Price: CHF 1’299.50", "de"): 1299.5,
        ("1\u202f299,5 kr", "sv"): 1299.5,
        ("１２９９円", "ja"): 1299,
        ("1.2万", "zh-Hans"): 12000,
        ("1.250 kg", "en"): 1.25,
        ("1,250 kg", "de"): 1.25,
        ("1.250 Stück", "de"): 1250,
        ("$0.125", "en"): 0.125,
        ("−3,5 °C", "fr"): -3.5,
        ("size-4", "en"): 4,
        ("50%", "en"): 50,
        ("Gluten free", "en"): None,
        ("nan", "en"): None,
    }
    assert {written: read_number(*written) for written in expected} == expected


def test_dates_are_read_as_people_write_them():
    same_day = ["2026年3月5日", "发布于 2026 年 3 月 5 日", "2026/3/5", "05.03.2026", "5. März 2026", "03/05/2026"]
    same_day += ["Posted on March 5th, 2026 by Ada", "2026-03-05T08:00+08:00"]
    assert {text: iso(read_date(text)) for text in same_day} == dict.fromkeys(same_day, "2026-03-05T00:00:00Z")
    assert iso(read_date("05/03/2026", "fr")) == "2026-03-05T00:00:00Z"
    assert [read_date(text) for text in ("yesterday", "5 March", "2026年13月5日", "soon")] == [None] * 4
