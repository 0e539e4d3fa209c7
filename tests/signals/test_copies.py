"""Near-duplicates."""

import random
import re

import pytest

from engine.signals.duplicates import near_duplicates
from engine.store.crawl import sites
from engine.text import minhash
from tests.signals.library import link, page, prose, with_index

STORY = prose("story", 400)


def edited(html, seed=0, share=0.02):
    chance = random.Random(seed)
    return re.sub(r"\b[a-z]{4,6}\b(?=[ .])", lambda word: "zebra" if chance.random() < share else word[0], html)


def titled(title, head=""):
    """Nothing in the page bears its title out."""
    return f"<title>{title}</title>{head}{STORY}"


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def test_a_copy_on_another_site_folds_under_the_first_seen_until_that_goes(either_library):
    library = either_library
    library.crawl(with_index({"/a/long/address": page("Herons", STORY)}))
    for host in ("b.test", "c.test"):
        copy = f"<title>Herons | {host}</title><div>Welcome to {host}</div><h1>Herons</h1>{edited(STORY, host)}"
        library.crawl({"/": copy}, host)
    assert library.originals() == {"b.test/": "/a/long/address", "c.test/": "/a/long/address"}
    assert library.find("herons") == ["/a/long/address"]

    with library.store.write() as db:
        sites.erase(db, sites.named(db, "a.test").id)
    library.sync.catch_up()
    assert library.originals() == {"c.test/": "b.test/"}
    assert library.find() == ["b.test/"]


def test_a_later_copy_does_not_displace_the_original_however_well_linked(library):
    web = {"/original": page("Herons", STORY)}
    library.crawl(with_index(web))
    library.crawl(with_index(web | {"/c": page("Herons", edited(STORY)), "/fan": page("Fan", link("/c"))}))
    assert library.originals() == {"/c": "/original"}


def test_within_one_crawl_authority_decides(library):
    web = {"/c": page("Herons", edited(STORY)), "/original": page("Herons", STORY)}
    library.crawl(with_index(web | {"/fan": page("Fan", link("/original"))}))
    assert library.originals() == {"/c": "/original"}


def test_a_page_that_is_rewritten_leaves_its_group(library):
    web = {"/a": page("Herons", STORY), "/copy": page("Herons", edited(STORY))}
    library.crawl(with_index(web))
    library.crawl(with_index(web | {"/a": page("Herons", prose("new", 400))}))
    assert library.originals() == {}


def test_a_canonical_names_the_original_and_groups_a_looser_copy(library):
    half = page("Herons", STORY + prose("comments", 300), canonical("/story"))
    library.crawl(with_index({"/h": half}) | {"/story": None})
    library.crawl(
        with_index({"/h": half, "/story": page("Herons", STORY), "/k": page("Herons", STORY + prose("k", 300))})
    )
    assert library.originals() == {"/h": "/story"}


@pytest.mark.parametrize("named", ["/", "/0"])
def test_a_wrong_sitewide_canonical_groups_nothing(library, named):
    web = {f"/{n}": page(f"Topic {n}", prose("shared", 90) + prose(n, 60), canonical(named)) for n in range(4)}
    library.crawl(with_index(web))
    assert library.originals() == {}


def test_exact_copies_across_sites_group_however_short(library):
    for host in ("a.test", "b.test"):
        library.crawl({"/": page("Hours", "<p>Open daily.</p>")}, host)
    assert library.originals() == {"b.test/": "/"}


def test_a_public_page_never_folds_under_a_protected_one(library):
    library.crawl({"/": page("Herons", STORY)}, groups="staff")
    library.crawl({"/": page("Herons", STORY)}, "b.test")
    assert library.originals() == {}


@pytest.mark.parametrize(
    "one, other",
    [
        (page("Uses of Class Reader", STORY), page("Uses of Class Writer", STORY)),
        (page("Release 15.3", STORY), page("Release 15.4", STORY)),
        (page("DROP USER", STORY), page("DROP USER MAPPING", STORY + "<p>Removes a mapping.</p>")),
        (f"<title>Shop</title><h1>Red kettle</h1>{STORY}", f"<title>Shop</title><h1>Blue kettle</h1>{STORY}"),
        (page("插入表格", STORY), page("删除表格", STORY)),
        (titled("Alpha"), titled("Bravo")),
        (titled("Article 1"), titled("Article 2")),
        (titled("Acme Docs - Install on Windows"), titled("Acme Docs - Install on Linux")),
        (titled("Acme - Phone 15 Pro"), titled("Acme - Phone 15 Pro Max")),
        (page("Phone", STORY), page("Phone - Refurbished", STORY)),
        (page("Our offices", "<h2>Paris</h2>" + STORY), page("Our offices", "<h2>Tokyo</h2>" + STORY)),
        (page("Convert km to miles", STORY), page("Convert miles to km", STORY)),
        (titled("Paris - London"), titled("London - Paris")),
        (page("北京分公司", STORY), page("京北分公司", STORY)),
        (page("Map.Entry", "<p>a.Map.Entry</p>" + STORY), page("Map.Entry", "<p>b.Map.Entry</p>" + STORY)),
        (page("Loader (API)", "<p>app.Loader</p>" + STORY), page("Loader (API)", "<p>app.loading.Loader</p>" + STORY)),
    ],
    ids=lambda html: re.search("<title>(.*?)<", html)[1],
)
def test_one_template_about_different_things_is_never_merged(library, one, other):
    library.crawl(with_index({"/one": one, "/other": other}))
    assert library.originals() == {}


@pytest.mark.parametrize(
    "facts",
    [
        "<p>SKU: ts{n}</p>",
        "<p>A shirt, TS-00{n}.</p>",
        "<p>Reference 4000{n}</p>",
        "<p>Colour: {colour}. Size: M.</p>",
        "<table><tr><th>Colour<td>{colour}</table>",
        "<p>货号：{n}</p>",
    ],
)
def test_products_with_one_title_and_description_are_different_things(library, facts):
    shop = {f"/p/4000{n}": page("Shirt", STORY + facts.format(n=n, colour=c)) for n, c in enumerate(["red", "blue"])}
    library.crawl(with_index(shop | {"/print/p/40000": shop["/p/40000"] + "<p>Printed.</p>"}))
    assert library.originals() == {"/print/p/40000": "/p/40000"}


def test_pages_that_each_have_a_section_of_their_own_are_different_things(library):
    kettle = page("Kettle", f"<h2>Description</h2>{STORY}<h2>Product details</h2>")
    ends = {"/k": "<h2>Customer reviews", "/k/slip": "<h2>Customer reveiws", "/k/faq": "<h2>Questions"}
    ends["/k/add"] = "<form><fieldset><legend>Leave a product review"
    library.crawl(with_index({path: kettle + end for path, end in ends.items()}))
    assert library.originals() == {"/k/slip": "/k"}


def test_a_filter_makes_another_listing_and_an_order_does_not(library):
    queries = ["", "?colour=red", "?facet=size:tall", "?sort=price", "?view=print", "?ref=mail"]
    labels = "<aside><li>Red (9)<li>Tall<li>Price<li>Print</aside>"
    shop = {f"/shirts{query}": page("Shirts", f"{labels}{STORY}<p>No. {n}") for n, query in enumerate(queries)}
    library.crawl(with_index(shop))
    assert library.originals() == {f"/shirts{query}": "/shirts" for query in queries[3:]}


def test_copies_may_differ_in_times_and_counters(library):
    facts = "<p>Views: {0}</p><p>Updated: {1} at 10:0{0}</p><p>Visitor 10{0}</p><p>Author: Ann</p>"
    copies = {f"/{n}": page("Herons", STORY + facts.format(n, day)) for n, day in enumerate(["Monday", "Friday"])}
    library.crawl(with_index(copies))
    assert library.originals() == {"/1": "/0"}


def test_listings_that_share_a_licence_are_told_apart_by_their_file_names(library):
    sources = {f"/src/{name}.html": titled("Source code") + f"<pre>class {name}</pre>" for name in ("Reader", "Writer")}
    library.crawl(with_index(sources))
    assert library.originals() == {}


def test_a_title_that_only_labels_a_copy_still_folds(library):
    labelled = {"/print": page("Herons (print version)", STORY), "/copy": titled("Copy of Herons")}
    library.crawl(with_index({"/h": page("Herons", STORY), "/site": titled("Herons | Birds")} | labelled))
    assert library.originals() == {"/print": "/h", "/copy": "/h", "/site": "/h"}


def test_a_canonical_joins_the_same_text_under_another_title(library):
    library.crawl(with_index({"/story": titled("Herons"), "/b": titled("Waders", canonical("/story"))}))
    assert library.originals() == {"/b": "/story"}


def test_a_translation_that_shares_its_listings_is_not_a_copy(library):
    chinese = page("mod_heron", "<p>本模块说明苍鹭的习性以及观察的方法。</p>" * 30 + STORY).replace('"en"', '"zh-CN"')
    library.crawl(with_index({"/en": page("mod_heron", STORY), "/zh": chinese}))
    assert library.originals() == {}


def test_short_pages_of_one_name_on_two_sites_group_only_if_they_say_the_same(library):
    for host, text in (("a.test", prose(1, 15)), ("b.test", prose(2, 15)), ("c.test", prose(1, 15) + "<p>Mirrored.")):
        library.crawl({"/": page("Contact", text)}, host)
    assert library.originals() == {"c.test/": "/"}


def test_a_copy_does_not_join_two_pages_that_only_resemble_each_other(library):
    draw, slides = (page("Toolbar", STORY + prose(program, 120)) for program in ("draw", "slides"))
    library.crawl(with_index({"/draw": draw, "/slides": slides}))
    library.crawl({"/": draw + "<p>Mirrored.</p>"}, "b.test")
    assert library.originals() == {"b.test/": "/draw"}


def test_two_copies_on_one_site_join_their_original_despite_a_slip_in_long_headings(library):
    original = page("Herons", f"<h2>Where {prose('h', 14)[3:-5]}</h2>{STORY}")
    library.crawl({"/": original})
    library.crawl(with_index({"/1": original + "<p>Mirrored.</p>", "/2": original.replace("Where", "Were")}), "b.test")
    assert library.originals() == {"b.test/1": "/", "b.test/2": "/"}


def test_a_mirror_does_not_join_pages_with_different_headings(library):
    offices = {f"/{city}": page("Our offices", f"<h2>{city}</h2>{STORY}") for city in ("Paris", "Tokyo")}
    library.crawl(with_index(offices))
    library.crawl({"/": offices["/Tokyo"] + "<p>Mirrored.</p>"}, "b.test")
    assert "/Paris" not in library.originals() and "/Tokyo" not in library.originals()


def test_two_loose_copies_on_one_site_both_fold_under_their_closest_match(library):
    library.crawl(with_index({"/near": page("Herons", STORY), "/far": page("Herons", STORY + prose("far", 180))}))
    loose = {"/1": page("Herons", STORY + prose(1, 150)), "/2": page("Herons", STORY + prose(2, 150))}
    library.crawl(with_index(loose), "b.test")
    assert [library.originals().get(path) for path in ("b.test/1", "b.test/2", "/far")] == ["/near", "/near", None]


def test_a_mirror_s_faithful_copy_does_not_bring_a_lookalike_along(library):
    draw, slides = (page("Toolbar", STORY + prose(program, 120)) for program in ("draw", "slides"))
    library.crawl({"/": draw})
    library.crawl(with_index({"/draw": draw + "<p>Mirrored.</p>", "/slides": slides}), "b.test")
    assert library.originals() == {"b.test/draw": "/"}


def test_chinese_copies_are_found(library):
    chance = random.Random(1)
    text = [chr(0x4E00 + chance.randrange(2000)) for _ in range(800)]
    changed = [character if chance.random() > 0.01 else "改" for character in text]
    library.crawl(with_index({"/a": page("苍鹭", "".join(text)), "/copy": page("苍鹭", "".join(changed))}))
    assert library.originals() == {"/copy": "/a"}


def test_a_crowd_of_copies_is_one_group_without_comparing_all_pairs(library, monkeypatch):
    compared, strength = [], near_duplicates._strength
    monkeypatch.setattr(near_duplicates, "_strength", lambda *pair: compared.append(pair) or strength(*pair))
    library.crawl(with_index({f"/{n}": page("Herons", edited(STORY, n, 0.01) + f"<p>No. {n}</p>") for n in range(200)}))
    assert library.find("herons") == ["/0"]
    assert len(compared) < 200 * 199 / 2 / 4


@pytest.mark.parametrize("shared", [0, 300, 600, 900])
def test_a_sketch_estimates_the_overlap(shared):
    one, other = (minhash.sketch(prose("both", shared) + prose(side, 900 - shared))[0] for side in "ab")
    assert minhash.overlap(one, other) == pytest.approx(shared / (1800 - shared), abs=0.12)
