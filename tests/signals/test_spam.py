"""Spam, through one real crawl, and what must not be taken for it."""

import pytest

from engine.document import Resource
from engine.extract.formats import extract
from engine.ranking import spam, template
from tests.signals.library import link, page, prose, with_index
from tests.support.installation import Installation
from tests.support.website import Website

TOPICS = ("cheap watches", "garden sheds", "oak tables", "payday loans", "brass lamps")


def honest(topic):
    return page("Advice for buyers", f"<p>What to look for in {topic}, and what they cost.</p>" + prose(topic, 200))


def eager(topic, body="", head=""):
    """It would beat the honest page, were it not for what is added."""
    return page(topic, f"<p>Our {topic} are here.</p>" + prose(f"eager {topic}", 200) + body, head)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    stuffing = "<p><b>" + "cheap watches " * 80 + "</b></p>"
    hidden = '<div style="color:#fff;background:#fff">' + "garden sheds best sheds " * 20 + "</div>"
    keywords = '<meta name="keywords" content="' + "oak tables, buy tables, " * 20 + '">'
    farm = {f"/farm/{n}": page(f"Tip {n}", prose(n, 40) + link("/target", f"payday loans {n % 7}")) for n in range(200)}
    pages = {f"/honest/{topic.split()[1]}": honest(topic) for topic in TOPICS}
    pages |= {"/stuffed": eager("cheap watches", stuffing), "/hidden": eager("garden sheds", hidden)}
    pages |= {"/keywords": eager("oak tables", head=keywords), "/target": eager("payday loans")}
    # The farm makes its words so common in the text that only titles tell pages apart.
    pages["/honest/loans"] = honest("payday loans").replace("for buyers", "on payday loans")
    site = Website(with_index(pages | farm | {"/control": eager("brass lamps")}))
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    orbweave.crawl(site)
    site.stop()
    return orbweave


def test_without_spam_the_eager_page_wins(crawled):
    assert crawled.paths("brass lamps") == ["/control", "/honest/lamps"]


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
    hits = crawled.search(query, explain=True, limit=300).hits
    assert hits[0].url.endswith(f"/honest/{query.split()[1]}")
    [notes] = [hit.explanation["notes"] for hit in hits if hit.url.endswith(path)]
    assert [note.partition(":")[0] for note in notes] == [reason]


def test_short_pages_that_link_up_to_their_index_or_share_a_menu_are_no_farm(library):
    menu = "".join(link(path) for path in ("/about", "/prices", "/contact"))
    items = {f"/shop/{n}": page(f"Item {n}", prose(n, 30) + link("/") + link("/shop/") + menu) for n in range(80)}
    web = with_index({path: page(path, prose(path)) for path in ("/shop/", "/about", "/prices", "/contact")}) | items
    library.crawl(web | {"/shop/": page("Shop", "".join(map(link, items)))})
    assert [one.url for one in library.backend.documents.values() if one.notes] == []


def test_a_farm_on_another_site_is_found(library):
    library.crawl(with_index({"/t": page("Loans", prose("t"))}))
    library.crawl(
        with_index({f"/{n}": page(f"T{n}", prose(n, 30) + link("http://a.test/t")) for n in range(60)}), "b.test"
    )
    assert "link_farm" in library["/t"].factors


def faults(html):
    document = extract(Resource("http://a.test/", html.encode(), {"content-type": "text/html; charset=utf-8"}))
    return list(spam.faults(document, template.strip(document, set()), set()))


CITIES = prose("cities", 60).replace("<p>", " ").replace(".</p>", "").split()
HONEST = {
    "glossary": "<dl>" + "".join(f"<dt>index {word}</dt><dd>An index of {prose(word, 12)}</dd>" for word in CITIES),
    "reference": "".join(
        f"<p>public static int {word}(int left, int right, int mode) throws Error</p>" for word in CITIES
    ),
    "table": "<table>" + "".join(f"<tr><td>{word}<td>Yes<td>Yes<td>No" for word in CITIES) + "</table>",
    "collapsed": prose(1) + f"<details><summary>More</summary>{prose(2, 300)}</details>",
    "on topic": "".join(f"<p>Vacuum the table, and then vacuum its index.</p>{prose(n, 20)}" for n in range(20)),
}
STUFFED = {
    "woven": "".join(
        f"<p>Buy cheap watches in {city}, since our cheap watches are the best watches.</p>" for city in CITIES
    ),
    "lines": "".join(f"<h3>cheap watches {city}</h3>" for city in CITIES),
    "after an honest text": prose(1, 1500) + "<p>" + "cheap watches, luxury replica, buy online, " * 30,
    "chinese": "<p>" + "便宜手表批发，" * 40,
}


@pytest.mark.parametrize("name", HONEST)
def test_repetition_with_a_purpose_is_not_spam(name):
    assert faults(page("Reference", HONEST[name])) == []


@pytest.mark.parametrize("name", STUFFED)
def test_stuffing_in_other_shapes(name):
    assert faults(page("Watches", STUFFED[name])) == ["stuffing"]


def test_a_page_with_next_to_no_text_is_thin():
    assert faults(page("Soon", "<p>Watch this space.</p>")) == ["thin"]
