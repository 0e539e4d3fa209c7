"""Lines that repeat across a site."""

from engine.signals.templates import learning
from tests.signals.library import page, prose, with_index

BANNER = "<div><h2>Newsletter</h2><div>Join our <b>walrus</b> club</div></div>"


def articles(count, extra, folder=""):
    return {f"{folder}/{n}": page(f"Part {folder} {n}", extra + prose(f"{folder}{n}")) for n in range(count)}


def test_repeated_lines_leave_body_headings_and_emphasis(library):
    web = articles(10, BANNER) | articles(10, "", "/blog") | {"/w": page("Tusks", "<p>The walrus.</p>" + prose("w"))}
    library.crawl(with_index(web))
    assert (library["/3"].headings, library["/3"].emphasis) == (["Part 3"], [])
    assert library["/3"].side_text == "Newsletter\nJoin our walrus club"
    found = library.find("walrus")
    assert (found[0], len(found)) == ("/w", 11)


def test_a_section_has_a_template_of_its_own(library):
    library.crawl(with_index(articles(7, BANNER, "/shop") | articles(30, "", "/blog")))
    assert "walrus" not in library["/shop/1"].body
    assert len(library.find("walrus")) == 7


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
    assert "walrus" not in library["/de1"].body


def test_a_small_site_keeps_everything(library):
    library.crawl(with_index(articles(4, BANNER)))
    assert "walrus" in library["/1"].body


def test_a_page_that_has_a_menu_s_line_once_more_is_found_by_it(library):
    web = with_index(articles(10, "") | articles(3, "<aside>Vegan</aside>", "/greens"))
    library.crawl({path: html + "<nav><li>Vegan<li>Fish</nav>" for path, html in web.items()})
    assert sorted(library.find("vegan")) == ["/", "/greens/0", "/greens/1", "/greens/2"]


def test_text_on_every_page_is_found_though_the_home_page_lacks_it_or_a_page_goes(library):
    web = articles(12, "<footer>Quayside Lane</footer>")
    library.crawl(with_index(web))
    [first] = library.find("quayside")
    library.crawl(with_index(web | {first: None}))
    assert len(library.find("quayside")) == 1


def test_a_sidebar_that_one_page_of_the_template_lacks_finds_all_the_others(library, monkeypatch):
    monkeypatch.setattr(learning, "_WHOLE_SAMPLE", 10)
    monkeypatch.setattr(learning, "_PART_SAMPLE", 10)
    sidebar, footer = "<nav>Walrus</nav>", "<footer>Quayside Lane</footer>"
    web = {path: html + sidebar + footer for path, html in with_index(articles(40, "")).items()}
    web |= {"/7": page("Basket", prose("basket") + footer), "/8": page("Bare", prose("bare"))}
    library.crawl(web)
    assert set(library.find("walrus")) == web.keys() - {"/7", "/8"}
    assert library.find("quayside") == ["/"]


def test_main_text_that_a_few_pages_lack_finds_all_the_others(library):
    library.crawl(with_index(articles(50, "<p>Vegan</p>") | articles(1, "", "/fish")))
    assert set(library.find("vegan")) == {f"/{n}" for n in range(50)}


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
    assert [(library["/2"].body[at:].partition("\n")[0], level) for at, level, _ in library["/2"].outline] == [
        ("Part 2", 1),
        ("Ending /2", 2),
    ]
    offset, fragment = library["/2"].sections[-1]
    assert (library["/2"].body[offset:], fragment) == ("Ending /2", "end")
