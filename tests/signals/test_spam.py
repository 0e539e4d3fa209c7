"""Spam, and what must not be taken for it."""

import random
from contextlib import closing
from math import prod

import pytest

from engine.signals.spam import stuffing
from tests.signals.library import Library, link, page, prose, with_index
from tests.support.installation import Installation

TOPICS = ("cheap watches", "garden sheds", "oak tables", "payday loans", "brass lamps")


def honest(topic):
    return page("Advice for buyers", f"<p>What to look for in {topic}, and what they cost.</p>" + prose(topic, 200))


def eager(topic, body="", head=""):
    """It would beat the honest page, were it not for what is added."""
    return page(topic, f"<p>Our {topic} are here.</p>" + prose(f"eager {topic}", 200) + body, head)


def backers(count, text, target="/target", menu=""):
    return {
        f"/tips/{n}": page(f"Tip {n}", prose(n, 12) + link(target, text.format(n % 7)) + menu) for n in range(count)
    }


def listing(pages, text="{}"):
    return "".join(f'<a href="{path}">{text.format(n)}</a> ' for n, path in enumerate(pages))


def demoted(library):
    return [one.url for one in library.backend.documents.values() if one.notes]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    stuffing = "<p><b>" + "cheap watches " * 80 + "</b></p>"
    hidden = '<div style="color:#fff;background:#fff">' + "garden sheds best sheds " * 20 + "</div>"
    keywords = '<meta name="keywords" content="' + "oak tables, buy tables, " * 20 + '">'
    pages = {f"/honest/{topic.split()[1]}": honest(topic) for topic in TOPICS}
    pages |= {"/stuffed": eager("cheap watches", stuffing), "/hidden": eager("garden sheds", hidden)}
    pages |= {"/keywords": eager("oak tables", head=keywords), "/target": eager("payday loans")}
    pages |= {"/control": eager("brass lamps"), "/everything": eager("Offers", stuffing + hidden, keywords)}
    pages |= {f"/honest-shape/{n}": page("Reference", body) for n, body in enumerate(HONEST.values())}
    pages |= {f"/stuffed-shape/{n}": page("Watches", body) for n, body in enumerate(STUFFED.values())}
    pages |= {"/soon": page("Soon", "<p>Watch this space.</p>"), "/tags": eager("Tables", head=HONEST_TAGS)}
    with Installation(tmp_path_factory.mktemp("home")).store() as store, closing((library := Library(store)).sync):
        library.crawl(with_index(pages))
        library.crawl(with_index(backers(200, "payday loans {}", "http://a.test/target")), "b.test")
        yield library


def test_without_spam_the_eager_page_wins(crawled):
    assert crawled.find("brass lamps") == ["/control", "/honest/lamps"]


@pytest.mark.parametrize(
    "query, path, reason",
    [
        ("cheap watches", "/stuffed", "Keyword stuffing"),
        ("garden sheds", "/hidden", "Hidden text"),
        ("oak tables", "/keywords", "Stuffed meta keywords"),
        ("payday loans", "/target", "Link farm"),
    ],
)
def test_spam_ranks_below_an_honest_page_and_says_why(crawled, query, path, reason):
    found = crawled.find(query)
    assert found.index(f"/honest/{query.split()[1]}") < found.index(path)
    assert [note.partition(":")[0] for note in crawled[path].notes] == [reason]


def test_a_farm_s_own_pages_lose_too_and_are_still_found(crawled):
    found = crawled.find("payday loans")
    assert (found[0], len(found)) == ("/honest/loans", 202)


def test_demotions_do_not_multiply(crawled):
    assert len(crawled["/everything"].notes) == 3
    assert prod(crawled["/everything"].factors.values()) > 0.09


@pytest.mark.parametrize("policy", ["Returns policy", "cheap returns"])
def test_a_shop_whose_short_products_all_link_to_its_policy_is_no_farm(library, policy):
    library.crawl(with_index(backers(60, policy) | {"/target": page("Returns", prose("t"))}))
    assert demoted(library) == []


def test_short_pages_with_a_menu_are_no_farm_for_another_site(library):
    library.crawl(with_index({"/target": page("Returns", prose("t"))}))
    others = {path: page(path, prose(path)) for path in ("/about", "/prices", "/contact")}
    products = backers(60, "Returns", "http://a.test/target", f"<nav>{listing(others)}</nav>")
    library.crawl(with_index(products | others), "b.test")
    assert demoted(library) == []


@pytest.mark.parametrize(("hosts", "is_farm"), [("*", True), ("b.test", False)])
def test_other_hosts_of_a_site_can_be_a_farm_unless_the_operator_named_them(library, hosts, is_farm):
    farm = backers(60, "loans", "http://a.test/target")
    start = page("Start", link("/target") + listing(f"http://b.test{path}" for path in farm))
    library.crawl({"/": start, "/target": page("Loans", prose("t"))} | farm, also=["b.test"], hosts=hosts)
    assert ("link_farm" in library["/target"].factors) == is_farm


def test_a_small_farm_gains_less_than_three_real_links(library):
    others = {f"/{n}": page(f"N{n}", prose(f"n{n}", 200) + link("/u" if n < 3 else "/", "loans")) for n in range(30)}
    rivals = {"/target": page("Offer", prose("t")), "/u": page("Offer", prose("u"))}
    library.crawl(with_index(others | rivals | backers(20, "loans")))
    assert library["/target"].anchors == ["loans"]
    assert all(library["/target"].factors[name] < library["/u"].factors[name] for name in ("inlinks", "authority"))


@pytest.mark.parametrize("text", ["link", "Page {}", "Read the report"])
def test_an_index_of_links_that_say_the_same_is_not_stuffed(library, text):
    entries = {f"/{n}": page(f"Entry {n}", prose(n)) for n in range(40)}
    library.crawl({"/": page("Start", listing(entries, text))} | entries)
    assert library["/"].notes == []


CITIES = prose("cities", 60).replace("<p>", " ").replace(".</p>", "").split()
HONEST = {
    "glossary": "<dl>" + "".join(f"<dt>index {word}</dt><dd>An index of {prose(word, 12)}</dd>" for word in CITIES),
    "reference": "".join(
        f"<p>public static int {word}(int left, int right, int mode) throws Error</p>" for word in CITIES
    ),
    "overloads": "<p>" + ", ".join(["append"] * 40 + [f"get{word.title()}" for word in CITIES[:10]]),
    "table": "<table>" + "".join(f"<tr><td>{word}<td>Yes<td>Yes<td>No" for word in CITIES) + "</table>",
    "collapsed": prose(1) + f"<details><summary>More</summary>{prose(2, 300)}</details>",
    "on topic": "".join(f"<p>Vacuum the table, and then vacuum its index.</p>{prose(n, 20)}" for n in range(20)),
    "menu": "<h2>Pizza</h2><ul>" + "".join(f"<li>{word} pizza" for word in CITIES),
    "prices": "<h2>Pizza</h2>" + "".join(f"<p>{word} pizza<p>Large pizza {n % 5}" for n, word in enumerate(CITIES)),
    "releases": "<h2>Release notes</h2><ul>" + "".join(f"<li>Release 1.{n}" for n in range(40)),
    "names in a line": "<p>" + ", ".join(f"{word} University" for word in CITIES),
    "chinese names": "<p>" + "、".join(f"{chr(0x5317 + n)}京大学" for n in range(18)),
    "wide table": "<table>" + "".join(f"<tr><td>{word}" + "<td>Yes" * 20 for word in CITIES) + "</table>",
    "collapsed row": prose(1, 20) + f'<table><tr style="display:none"><td>{prose(2, 300)}</table>',
    "hidden tabs": prose(3, 20) + "".join(f"<div hidden>{prose(n, 90)}</div>" for n in range(3)),
    "preview line": f'<div style="display:none;max-height:0">{prose(1, 30)}{"&zwnj;&nbsp;" * 90}</div>{prose(2, 40)}',
    "hidden tooltips": prose(4, 20) + "<p><span hidden>Reference copied</span>Copy</p>" * 40,
    "statuses": "<table>" + "<tr><td>Supported</td></tr>" * 60 + "</table>",
    "awards": "<h2>Best Picture</h2>" + "".join(f"<p>Best Picture {1960 + n}: {x}" for n, x in enumerate(CITIES)),
}
HONEST_TAGS = '<meta name="keywords" content="' + ", ".join(f"{word} table" for word in CITIES[:15]) + '">'
STUFFED = {
    "brackets": "<p>" + "grater (cheap) " * 80,
    "two letters": "<p>" + "tv " * 200,
    "with a digit": "<p>" + "ps5 " * 200,
    "hyphens": "<p>" + "sieve-" * 200,
    "short": "<p>" + "cheap toaster best toaster buy toaster " * 4,
    "one line again and again": "<li>watches" * 80,
    "woven": "".join(
        f"<p>Buy cheap watches in {city}, since our cheap watches are the best watches.</p>" for city in CITIES
    ),
    "after an honest text": prose(1, 1500) + "<p>" + "cheap watches, luxury replica, buy online, " * 30,
    "chinese": "<p>" + "便宜手表批发，" * 40,
}


@pytest.mark.parametrize("name", HONEST)
def test_repetition_with_a_purpose_is_not_spam(crawled, name):
    assert crawled[f"/honest-shape/{list(HONEST).index(name)}"].notes == []


def test_many_different_tags_may_share_a_word(crawled):
    assert crawled["/tags"].notes == []


@pytest.mark.parametrize("name", STUFFED)
def test_stuffing_in_other_shapes(crawled, name):
    assert "stuffing" in crawled[f"/stuffed-shape/{list(STUFFED).index(name)}"].factors


def test_a_page_with_next_to_no_text_is_thin(crawled):
    assert "thin" in crawled["/soon"].factors


def test_the_quick_test_for_varied_text_never_hides_an_overused_word(monkeypatch):
    draw = random.Random(7)
    pieces = ["pills", "Pills", "os.path", "a/b", "it's", "x_1", ".", "'", "/", "—", "é", "cheap", "buy", " ", " ", " "]
    texts = [
        "".join(draw.choice(pieces[: draw.randint(2, 16)]) + draw.choice(" .' ") for _ in range(40)) for _ in range(500)
    ]
    quickly = [list(stuffing.overused(text, 6)) for text in texts]
    monkeypatch.setattr(stuffing, "_is_surely_varied", lambda *_: False)
    assert quickly == [list(stuffing.overused(text, 6)) for text in texts]
    assert 20 < sum(map(bool, quickly)) < 480
