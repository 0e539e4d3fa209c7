"""Anchor text and authority."""

import io
import time

import pytest
from PIL import Image
from sqlalchemy import text

from engine.model import Redirected
from engine.options import DAY
from engine.store.crawl import sites
from tests.signals.library import link, page, prose, with_index

TARGET = {"/t": page("Money back", prose("t"))}


def sayers(count, markup):
    return {f"/s{n}": page(f"Note {n}", prose(n) + markup) for n in range(count)}


def test_each_text_counts_at_most_three_times(library):
    library.crawl(with_index(TARGET | sayers(5, link("/t", "refunds")) | {"/x": page("X", link("/t", "returns"))}))
    assert library["/t"].anchors == ["refunds"] * 3 + ["returns"]
    assert "/t" in library.find("returns")


def test_a_sitewide_link_counts_once_with_or_without_markup(library):
    footer = '<footer><a href="/t">legal notes</a></footer>' + link("/u", "our sponsor")
    library.crawl(with_index(TARGET | {"/u": page("U", prose("u"))} | sayers(12, footer)))
    assert (library["/t"].anchors, library["/u"].anchors) == (["legal notes"], ["our sponsor"])


def test_three_real_links_outweigh_a_sitewide_one(library):
    web = sayers(30, link("/t")) | {f"/r{n}": page(f"R{n}", prose(f"r{n}") + link("/u")) for n in range(3)}
    library.crawl(with_index(web | {"/t": page("Kettle", prose(1)), "/u": page("Kettle", prose(2))}))
    assert library["/u"].factors["authority"] > library["/t"].factors["authority"]
    assert library["/u"].factors["inlinks"] > library["/t"].factors["inlinks"]


def test_nofollow_sponsored_and_ugc_links_pass_nothing(library):
    paid = "".join(link(f"/{rel}", "casino", rel) for rel in ("nofollow", "sponsored", "ugc"))
    targets = {f"/{name}": page("Plain", prose(name)) for name in ("nofollow", "sponsored", "ugc", "unlinked")}
    library.crawl(with_index(targets | sayers(3, paid)))
    assert len({(*library[path].anchors, library[path].factors["authority"]) for path in targets}) == 1


def test_anchor_text_flows_through_redirects_and_duplicates(either_library):
    library = either_library
    web = TARGET | {"/old": Redirected("http://a.test/older"), "/older": Redirected("http://a.test/twin")}
    web |= {"/twin": TARGET["/t"], "/u": page("U", prose("u")), "/s": page("S", link("/old", "refunds"))}
    library.crawl(with_index(web))
    assert library["/t"].anchors == ["refunds"]

    library.crawl(with_index(web | {"/older": Redirected("http://a.test/u")}))
    assert (library["/t"].anchors, library["/u"].anchors) == ([], ["refunds"])


def test_links_of_a_noindex_page_count_and_those_of_a_removed_page_do_not(library):
    web = TARGET | {"/n": page("N", link("/t", "refunds"), '<meta name="robots" content="noindex">')}
    library.crawl(with_index(web | {"/gone": page("G", link("/t", "returns"))}))
    assert library["/t"].anchors == ["refunds", "returns"]
    library.crawl(with_index(web | {"/gone": None}))
    assert library["/t"].anchors == ["refunds"]


@pytest.mark.parametrize("path", ["/t", "/old"])
def test_another_site_lends_anchor_text_only_while_all_readers_may_see_it(either_library, path):
    library = either_library
    library.crawl(with_index(TARGET | {"/old": Redirected("http://a.test/t")}))
    alone = library["/t"]
    library.crawl({"/": page("Plans", link(f"http://a.test{path}", "merger"))}, "b.test")
    assert library["/t"].anchors == ["merger"]
    assert library["/t"].factors["authority"] > alone.factors["authority"]

    with library.store.write() as db:
        sites.change(db, sites.named(db, "b.test"), {"groups": "staff"})
    library.sync.catch_up()
    assert library["/t"] == alone
    assert library.find("merger", groups=("public",)) == []


def test_an_image_is_named_and_found_by_its_alt_text(library):
    picture = io.BytesIO()
    Image.new("RGB", (300, 300)).save(picture, "PNG")
    library.crawl({"/": page("Birds", '<p><img src="/1.png" alt="A grey heron"></p>'), "/1.png": picture.getvalue()})
    assert (library["/1.png"].title, library["/1.png"].body) == ("A grey heron", "A grey heron")
    assert library.find("heron filetype:png") == ["/1.png"]


def test_links_weigh_by_place_age_and_site(library):
    names = ("footer", "new", "old", "foreign")
    markup = '<footer><a href="/footer">more</a></footer>' + link("/new") + link("/old")
    library.fetch(with_index({f"/{name}": page(name, prose(name)) for name in names} | sayers(1, markup)))
    library.fetch({"/": page("B", link("http://a.test/foreign") + link("/own")), "/own": page("Own")}, "b.test")
    with library.store.write() as db:
        old = "UPDATE links SET first_seen = :at WHERE target_id IN (SELECT id FROM pages WHERE url LIKE '%/old')"
        db.execute(text(old), {"at": int(time.time() - 90 * DAY)})
    library.sync.catch_up()
    footer, new, old, foreign = (library[f"/{name}"].factors["authority"] for name in names)
    assert footer < new < old
    assert foreign > library["b.test/own"].factors["authority"]


def test_a_link_from_a_well_linked_page_is_worth_more(library):
    web = {"/known": page("K", link("/t")), "/obscure": page("O", link("/u"))} | sayers(6, link("/known"))
    library.crawl(with_index(web | {"/t": page("Kettle", prose(1)), "/u": page("Kettle", prose(2))}))
    assert library["/t"].factors["authority"] > library["/u"].factors["authority"]
