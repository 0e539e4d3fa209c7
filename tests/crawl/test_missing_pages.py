"""A page that answers 200 is missing only if it looks like the site's answer for a URL that can't exist."""

import itertools

import pytest

from engine.crawl.soft_404 import is_front_page, looks_the_same, probe_beside
from engine.document import Document, Link
from tests.support.website import links

TITLED = {
    "/thread/7/file-not-found": "<title>File not found</title><h1>File not found</h1><p>My printer says so.",
    "/film/not-found": "<title>Not Found</title><h1>Not Found</h1>",
}


def test_pages_titled_not_found_are_kept_and_missing_ones_are_not(website, orbweave):
    references = itertools.count(5000)

    def answer(seen):
        if seen.path.startswith("/product?"):
            return f"<h1>Product not found</h1>Reference {next(references)}"
        return f"<h1>Hups!</h1>Sivua {seen.path} ei ole olemassa." + links("/")

    gone = ["/gone", "/a/b/gone.html", "/product?id=3"]
    site = website({"/": links(*TITLED, *gone, "/product?id=1"), **TITLED, "/product?id=1": "Kettle", "*": answer})
    orbweave.crawl(site)
    assert orbweave.reasons(site, *TITLED, "/product?id=1") == ["indexed"] * 3
    assert orbweave.reasons(site, *gone) == ["soft_404"] * 3


def test_a_site_with_real_404s_keeps_such_titles_too(website, orbweave):
    site = website({"/": links(*TITLED), **TITLED})
    orbweave.crawl(site)
    assert orbweave.reasons(site, *TITLED) == ["indexed"] * 2


@pytest.mark.parametrize(
    ("path", "probe"),
    [
        ("/t/12/kettles/", "/t/987654321/orbweave-no-such-page/"),
        ("/item/7.html", "/item/987654321.html"),
        ("/index.php?route=product&id=7", "/index.php?route=product&id=987654321"),
        ("/faq?lang=en&page=2", "/orbweave-no-such-page?lang=en&page=2"),
        ("/posts/xkcd/file-not-found", None),
        ("/#/guide/gone", "/#/guide/orbweave-no-such-page"),
    ],
)
def test_a_probe_keeps_the_shape_of_a_url_and_nothing_that_names_its_page(path, probe):
    assert probe_beside(f"http://a.test{path}", Document()) == (probe and f"http://a.test{probe}")


def test_pages_with_one_text_and_their_own_pictures_are_not_missing():
    def gallery(picture):
        return Document(title="Gallery", text="Photo of the day", links=[Link(f"http://a.test/{picture}.jpg")])

    assert looks_the_same("http://a.test/x", gallery("a"), "http://a.test/y", gallery("a"))
    assert not looks_the_same("http://a.test/x", gallery("b"), "http://a.test/y", gallery("a"))


def test_the_index_that_a_server_shows_for_any_url_is_a_page_at_its_own():
    start = "http://a.test/docs/intro.html"
    assert is_front_page("http://a.test/docs/index.html", start)
    assert not is_front_page("http://a.test/docs/gone/", start)
