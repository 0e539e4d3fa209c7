"""Lines that repeat across a site."""

from tests.signals.library import page, prose, with_index

BANNER = "<div><h2>Newsletter</h2><div>Join our <b>walrus</b> club</div></div>"


def articles(count, extra, folder=""):
    return {f"{folder}/{n}": page(f"Part {folder} {n}", extra + prose(f"{folder}{n}")) for n in range(count)}


def test_repeated_lines_leave_body_headings_and_emphasis(library):
    library.crawl(with_index(articles(10, BANNER) | {"/w": page("Tusks", BANNER + "<p>The walrus.</p>" + prose("w"))}))
    assert (library["/3"].headings, library["/3"].emphasis) == (["Part 3"], [])
    assert library.find("walrus") == ["/w"]


def test_a_section_has_a_template_of_its_own(library):
    library.crawl(with_index(articles(7, BANNER, "/shop") | articles(30, "", "/blog")))
    assert library.find("walrus") == []


def test_so_has_a_language(library):
    german = {
        f"/de{n}": page(
            f"Teil {n}",
            BANNER
            + "<p>Das ist nicht der Weg, und wir gehen ihn auch nicht.</p>" * 9
            + f"<p>Die Seite {n} ist eine von sieben, die wir für das Buch auf Deutsch geschrieben haben.</p>",
        ).replace('"en"', '"de"')
        for n in range(7)
    }
    library.crawl(with_index(german | articles(30, "")))
    assert library.find("walrus") == []


def test_a_small_site_keeps_everything(library):
    library.crawl(with_index(articles(4, BANNER)))
    assert len(library.find("walrus")) == 4


def test_pages_keep_what_is_all_that_they_say(library):
    library.crawl(with_index({f"/{n}": page(f"Item {n}", "<p>A walrus in oak.</p>") for n in range(20)}))
    assert len(library.find("walrus oak")) == 20


def test_versions_of_one_article_keep_the_article(library):
    article = "<p>" + "How the walrus came to live on the ice, and what it eats there, is a long story. " * 2 + "</p>"
    library.crawl(with_index({f"/{n}": page("Story", article + prose(n)) for n in range(8)}))
    assert all("walrus" in library[f"/{n}"].body for n in range(8))


def test_a_template_that_goes_is_unlearned(library):
    library.crawl(with_index(articles(10, BANNER)))
    library.crawl(with_index(articles(10, "") | articles(2, BANNER)))
    assert sorted(library.find("walrus")) == ["/0", "/1"]


def test_sections_point_into_the_shortened_body(library):
    library.crawl(
        with_index({path: html + '<h2 id="end">Ending ' + path + "</h2>" for path, html in articles(8, BANNER).items()})
    )
    offset, fragment = library["/2"].sections[-1]
    assert (library["/2"].body[offset:], fragment) == ("Ending /2", "end")
