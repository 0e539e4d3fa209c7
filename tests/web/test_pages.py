"""The search pages as a browser without scripts gets them."""

from tests.web.library import MARKUP
from tests.web.serving import application, follow


def test_a_hit_shows_its_words_and_its_facts(web):
    hit = web.visitor().page("/?q=roasted").css_first(".hit")
    assert [mark.text() for mark in hit.css(".snippet mark")] == ["roasted"]
    assert hit.css_first(".site").text() == "garden"
    size, *rest = (fact.text() for fact in hit.css(".facts span"))
    assert size.endswith(" B") and rest == ["HTML", "UTF-8"]


def test_paging_keeps_the_filters_and_ends(web):
    visitor = web.visitor()
    first = "/?q=tea&site=garden&sort=date"
    second = follow(visitor, first, ".pages a", "Next")
    assert second == first + "&page=2"
    titles = visitor.texts(first, ".hit h2") + visitor.texts(second, ".hit h2")
    assert titles == [hit["title"] for hit in visitor.hits("tea", site="garden", sort="date", limit=20)]
    assert not visitor.texts(second, "[rel=next]")
    assert visitor.texts(first + "&page=9", ".nothing a") == ["Back to the first page"]


def test_taking_off_the_last_filter_lists_every_page(web):
    visitor = web.visitor()
    assert visitor.texts(follow(visitor, "/?site=garden", ".found .chips a", "garden"), "title") == [
        "All pages – Orbweave"
    ]


def test_a_typo_is_corrected(web):
    assert web.visitor().texts("/?q=darjeelnig", ".suggestion a, .hit h2") == [
        "darjeeling",
        "darjeelnig",
        "Darjeeling tea",
    ]


def test_similar_pages_unfold(web):
    visitor = web.visitor()
    assert len(visitor.texts("/?q=ceremony", ".hit")) == 1
    assert len(visitor.texts(follow(visitor, "/?q=ceremony", ".facts a", "1 similar page"), ".hit")) == 2


def test_images_come_from_the_store(web):
    visitor = web.visitor()
    [image] = visitor.page(follow(visitor, "/?q=teapot", ".tabs a", "Images")).css(".pictures img")
    assert image.attrs["src"].startswith("/thumbnail/")
    assert visitor.get(image.attrs["src"]).content[8:12] == b"WEBP"


def test_no_hits_and_an_empty_index_say_what_to_do(web, orbweave):
    assert web.visitor().texts("/?q=oolong&filetype=pdf", ".nothing a") == ["Search everything, without filters"]
    with application(orbweave.store()) as empty:
        for path in ("/", "/?q=tea"):
            assert empty.visitor().texts(path, ".start code") == ["orbweave crawl https://docs.example.org/"]


def test_a_snapshot_is_marked_and_its_links_lead_to_the_site(web, crawled):
    visitor = web.visitor()
    copy = visitor.page(follow(visitor, "/?q=oolong", ".facts a", "Snapshot"))
    assert [mark.text() for mark in copy.css("main mark")] == ["Oolong", "Oolong", "oolong"]
    elsewhere, within = (link.attrs["href"] for link in copy.css("main a"))
    assert elsewhere == crawled.garden.at("/sencha#brewing")
    assert copy.css_first(within).text() == "Storing"
    assert "[A teapot]" in copy.body.text()


def test_a_documents_snapshot_is_its_text(web):
    visitor = web.visitor()
    path = follow(visitor, "/?q=descale", ".facts a", "Snapshot")
    assert "Descale the kettle <b>monthly</b>." in visitor.texts(path, "main p")
    assert visitor.texts(path, "mark") == ["Descale"]


def test_noarchive_and_nosnippet_are_obeyed(web):
    visitor = web.visitor()
    for query in ("rooibos", "mate"):
        assert "Snapshot" not in visitor.texts("/", ".hit", q=query)[0]
        assert visitor.get(f"/snapshot/{visitor.hits(query)[0]['id']}").status_code == 404
    assert "calabash" not in visitor.get("/?q=mate").text


def test_markup_stays_text_on_every_page(web, crawled):
    ada = web.visitor("ada")
    [hit] = ada.hits("payload")
    ada.hits(MARKUP)
    ada.submit("/admin/ranking/pin", q=MARKUP, url=hit["url"])
    web.feedback_queue.flush()
    paths = ["/", "/?q=payload", f"/snapshot/{hit['id']}", "/admin", "/admin/sites/3", "/admin/ranking?q=payload"]
    paths += ["/admin/reports/broken", "/admin/reports/changes"]
    pages = [ada.page(path) for path in paths]
    pages += [ada.page("/", q=MARKUP, site=MARKUP), ada.page("/admin/why", url=hit["url"])]
    pages += [ada.page("/admin/reports/html", site=MARKUP), ada.page("/admin/queries")]
    for page in pages:
        assert MARKUP.lower() in page.body.text().lower()
        assert not page.css("[onerror], body script")
