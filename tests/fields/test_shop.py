"""A small generated shop, from the crawl to the command line, the API, the search page and the console."""

import csv
import json
import re
import shlex
import shutil
from contextlib import closing

import httpx
import pytest
from argon2 import PasswordHasher

from benchmarks import shop, shop_site
from engine.errors import BadInput
from engine.field_specs import MOST_FOUND_FIELDS
from engine.index.sync import Sync
from engine.operate.fields import changes
from engine.operate.fields.definition import define
from engine.store.crawl import sites
from engine.store.users import accounts
from tests.fields.test_markup import json_ld, product
from tests.support.installation import PROJECT, Installation
from tests.support.website import Website, links, redirect
from tests.web.serving import PASSWORD, application

STOCK = shop_site.products(60)
MARKUP = '=<img src=x onerror="alert(1)"> OR price:<5'
PNG = shop_site.pages([])["/pictures/steel.png"]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """The shop with some odd pages, and a private site. `stranger` is a host that neither site names."""
    installation = Installation(tmp_path_factory.mktemp("shop"))
    installation.stranger = stranger = Website({"/a.png": PNG})
    offer = {"price": 45, "priceCurrency": "EUR"}
    odd = {
        "/kettle.html": json_ld(product(sku="K-0", brand="Odd")) + '<h1>Kettle</h1><p class="weight">0,75 kg',
        "/odd.html": json_ld(product(brand=MARKUP, image="/away.png")) + '<h1>Oddity</h1><p class="weight">heavy',
        "/twin-1.html": json_ld(product(sku="T-1", offers={"price": "ask us"}, image="/")) + "<h1>Twin</h1>",
        "/twin-2.html": json_ld(product(sku="T-2", image=stranger.at("/a.png"))) + "<h1>Twin</h1>",
        "/greedy.html": "".join(f'<meta name="docsearch:f{n}" content="v">' for n in range(MOST_FOUND_FIELDS))
        + "Greed",
        "/more.html": '<meta name="docsearch:zone" content="v">More',
    }
    pages = shop_site.pages(STOCK) | odd | {"/away.png": redirect(stranger.at("/a.png"))}
    installation.shop = Website(pages | {"/": pages["/index.html"] + links(*odd)})
    private = json_ld(product(brand="Hush", offers=offer, image="/a.png")) + "<h1>Prototype kettle</h1>"
    installation.lab = Website({"/": private, "/a.png": PNG})
    with installation.store() as store, store.write() as db:
        sites.register(db, {"url": installation.shop.url, "name": "shop"})
        sites.register(db, {"url": installation.lab.url, "name": "lab", "groups": "staff"})
        accounts.add(db, "ada", PasswordHasher(time_cost=1, memory_cost=64).hash(PASSWORD), admin=True)
    installation.crawl()
    yield installation
    for site in (installation.shop, installation.lab, stranger):
        site.stop()


@pytest.fixture
def copied(crawled, tmp_path):
    return Installation(shutil.copytree(crawled.home, tmp_path / "copy"))


@pytest.fixture
def web(copied):
    with application(copied.store()) as started:
        yield started


def add_field(installation, name, type_="", **expressions):
    with installation.store() as store:
        with store.read() as db:
            definition = define(db, name, type_, "", expressions)
        changes.add(store, definition)


def test_the_recipe_runs(crawled, copied, web):
    recipe = (PROJECT / "docs/recipes.md").read_text().partition("## A shop")[2].partition("\n## ")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", recipe, re.DOTALL)).splitlines()
    crawl, *commands, curl = (
        shlex.split(line.replace("https://shop.example.org/", crawled.shop.url)) for line in lines
    )
    copied.run(*crawl[1:])
    requests = len(crawled.shop.requests)
    found, previewed, added, light = (copied.run(*command[1:]).stdout for command in commands)

    kettles = [one for one in STOCK if (one.kind, one.brand) == ("kettle", "Mirabel")]
    prices = sorted((one.price for one in kettles if one.price < 100), reverse=True)
    assert prices and list(map(float, re.findall(r"    price: ([\d.]+)", found))) == prices
    assert previewed.endswith('0.75, from "0,75 kg"\n')
    assert "61 pages" in added and f"1 unreadable, as on: {crawled.shop.at('/odd.html')}" in added
    assert [row["weight"] for row in csv.DictReader(light.splitlines())] == ["0.75", "1.5", "1.5"]
    assert len(crawled.shop.requests) == requests
    hits = web.visitor().get(curl[1].removeprefix("http://127.0.0.1:8080")).json()["hits"]
    assert [hit["fields"]["price"] for hit in hits] == sorted(one.price for one in kettles if 20 <= one.price <= 100)
    why = copied.why(crawled.shop.at("/odd.html"))
    assert why.searchable and "weight can't be read as a number: “heavy”" in why.message


def test_pages_that_differ_only_in_their_fields_are_apart(crawled):
    assert sorted(crawled.paths("twin")) == ["/twin-1.html", "/twin-2.html"]
    assert "price can't be read as a number: “ask us”" in crawled.why(crawled.shop.at("/twin-1.html")).message


def test_a_site_that_brings_too_many_fields_leaves_room_for_the_operator(crawled, copied):
    assert "which is the limit" in copied.why(crawled.shop.at("/more.html")).message
    assert copied.search("zone:v").notices
    add_field(copied, "zone", "keyword")
    assert copied.paths("zone:v") == ["/more.html"]


def test_a_field_that_makes_no_sense_is_refused(copied):
    for name, type_, expressions, message in (
        ("site", "", {"css": "p"}, "another meaning"),
        ("a.b", "", {"css": "p"}, "Bad field name"),
        ("price", "date", {"css": "p"}, "is built in"),
        ("x", "numbr", {"css": "p"}, "Did you mean 'number'"),
        ("x", "", {}, "one of css"),
        ("x", "", {"css": "p", "url": "a"}, "one of css"),
    ):
        with pytest.raises(BadInput, match=message):
            add_field(copied, name, type_, **expressions)
    assert "Unknown field 'x'" in copied.run("field", "remove", "x", ok=False).stderr


def test_on_a_cluster_fields_are_typed_and_outlast_a_rebuild(copied, cluster):
    clustered = Installation(copied.home, **cluster)

    def ask(request):
        url = f"{cluster['ORBWEAVE_ELASTICSEARCH_URL']}/{cluster['ORBWEAVE_INDEX']}/_search"
        return httpx.post(url, json=request, timeout=60).raise_for_status().json()

    with clustered.store() as store, closing(Sync(store)) as sync:
        sync.rebuild()
    add_field(clustered, "weight", css=".weight")
    assert clustered.paths("weight:heavy") == ["/odd.html"]
    add_field(clustered, "weight", "number")
    aggregations = {"brands": {"terms": {"field": "fields.brand"}}, "least": {"min": {"field": "fields.weight"}}}
    answer = ask({"query": {"range": {"fields.weight": {"lt": 1}}}, "aggs": aggregations})["aggregations"]
    assert (answer["least"]["value"], answer["brands"]["buckets"]) == (0.75, [{"key": "Odd", "doc_count": 1}])
    with clustered.searching() as searcher:
        assert list(shop.mismatches(searcher, STOCK, 3)) == []


def test_counts_match_the_generator(crawled):
    with crawled.searching() as searcher:
        assert list(shop.mismatches(searcher, STOCK, 10)) == []


def test_the_page_adds_and_removes_filters_by_its_links(web):
    visitor = web.visitor()

    def follow(path, selector, text):
        return next(link.attrs["href"] for link in visitor.page(path).css(selector) if text in link.text())

    def total(path):
        return int(visitor.texts(path, ".count")[0].split()[0])

    path = follow("/?q=", "[data-facet=brand] a", "Mirabel")
    both = follow(follow(path, "[data-facet=brand] a", "Oak & Ash"), ".orders a", "Price, high to low")
    wanted = [one.price for one in STOCK if one.brand in ("Mirabel", "Oak & Ash")]
    assert (total(both), visitor.texts(both, ".hit .price")[0]) == (len(wanted), f"€{max(wanted):,.2f}")
    ranged = visitor.get("/range", params=[*httpx.URL(both).params.multi_items(), ("range", "price"), ("low", "50")])
    assert total(str(ranged.url)) == sum(price >= 50 for price in wanted)
    assert total(follow(both, ".found .chips a", "Oak & Ash")) == total(path)
    assert "Hush" not in visitor.get("/?q=kettle").text
    assert "Unknown parameter 'brnd'" in visitor.texts("/?q=kettle&brnd=x&utm_source=y", ".query-notice")[0]
    refusal = visitor.get("/api/search?brand=Mirabel")
    assert refusal.status_code == 400 and "filter=NAME:VALUE" in refusal.json()["error"]


def test_a_value_stays_text_in_a_page_a_query_and_a_csv(copied, web):
    visitor = web.visitor()
    [link] = [one for one in visitor.page("/?q=oddity+twin").css("[data-facet=brand] a") if MARKUP in one.text()]
    page = visitor.page(link.attrs["href"])
    assert [node.text().strip() for node in page.css(".hit .summary")] == [MARKUP] and not page.css("[onerror]")
    [row] = csv.DictReader(copied.run("search", "oddity", "--csv").stdout.splitlines())
    assert row["brand"] == f"'{MARKUP}"


def test_the_server_fetches_pictures_only_where_a_crawl_might(crawled, web):
    visitor = web.visitor(headers={"referer": "http://localhost/?q=private"})
    source = visitor.page(f"/?q=sku:{STOCK[0].sku}").css_first(".hit img").attrs["src"]
    assert visitor.get(source).content == crawled.shop.pages[f"/pictures/{STOCK[0].material}.png"]
    assert "referer" not in crawled.shop.requests[-1].headers
    refused = [hit.id for query in ("oddity", "twin", "prototype") for hit in crawled.search(query).hits]
    assert [visitor.get(f"/picture/{page_id}").status_code for page_id in refused] == [404] * 4
    assert crawled.stranger.requests == []


def test_the_console_previews_adds_and_removes_a_field(crawled, copied, web):
    ada, form = web.visitor("ada"), {"name": "Made of", "source": "url", "expression": "/products/*-*-*"}
    previewed = ada.submit("/admin/fields", **form, page=crawled.shop.at(STOCK[0].path))
    assert f"<td>{STOCK[0].material}</td>" in previewed.text and copied.search("made_of:steel").notices
    assert ada.submit("/admin/fields", **form, action="add").status_code == 303
    assert copied.search("made_of:steel").total == sum(one.material == "steel" for one in STOCK)
    assert "Bad URL pattern" in ada.submit("/admin/fields", **form | {"expression": "("}).text
    assert ada.submit("/admin/fields/remove", name="made_of").status_code == 303
    assert "made_of" not in [field["name"] for field in json.loads(copied.run("field", "list", "--json").stdout)]
