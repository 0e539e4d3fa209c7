"""Spam, through one real crawl, and what must not be taken for it."""

import pytest

from engine.document import Resource
from engine.extract.extraction import extract
from engine.signals.spam import page_faults
from engine.signals.templates import repeated_lines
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


def backers(count, text, folder="/tips", menu=""):
    return {f"{folder}/{n}": page(f"Tip {n}", prose(n, 12) + link("/target", text) + menu) for n in range(count)}


def listing(pages, text="{}"):
    return "".join(f'<a href="{path}">{text.format(n)}</a> ' for n, path in enumerate(pages))


@pytest.mark.parametrize("way_in", ["/target", "/hub"])
def test_a_farm_that_its_target_or_a_hub_leads_to_loses_to_a_mere_mention(library, way_in):
    farm = backers(200, "payday loans")
    web = {"/honest": honest("payday loans"), "/target": eager("payday loans"), "/hub": page("Tips", prose("hub"))}
    web[way_in] += listing(farm)
    library.crawl(with_index(web) | farm)
    assert library.find("payday loans")[0] == "/honest"
    assert "link_farm" in library["/target"].factors


@pytest.mark.parametrize(
    "entries, called",
    [
        (backers(60, "Back to the tips"), "{}"),
        (backers(60, "Gardening"), "Tip {}"),
        (backers(60, "Gardening", folder="/target"), "{}"),
        (backers(60, "Gardening", menu='<nav><a href="/">Start</a></nav>'), "{}"),
    ],
    ids=["a way back", "called by their titles", "in its folder", "with the site's menu"],
)
def test_an_index_whose_entries_link_back_is_no_farm(library, entries, called):
    library.crawl(with_index({"/target": page("Gardening", prose("t") + listing(entries, called))}) | entries)
    assert [one.url for one in library.backend.documents.values() if one.notes] == []


def test_an_overview_that_short_pages_of_the_same_depth_refer_to_is_no_farm(library):
    entries = backers(60, "Gardening", menu='<nav><a href="/">Start</a></nav>')
    library.crawl(with_index({"/target": page("Gardening", prose("t") + listing(list(entries)[:30]))} | entries))
    assert [one.url for one in library.backend.documents.values() if one.notes] == []


def test_short_views_that_lead_to_pages_of_their_own_too_are_no_farm(library):
    views = {f"/view/{n}": page(f"View {n}", listing(["/target", *(f"/{k}/{n}" for k in "abc")])) for n in range(50)}
    others = {f"/{k}/{n}": page(f"File {k}{n}", prose(f"{k}{n}", 20)) for k in "abc" for n in range(50)}
    library.crawl(with_index({"/target": page("Changes", prose("t"))} | views) | others)
    assert "link_farm" not in library["/target"].factors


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


def faults(html):
    document = extract(Resource("http://a.test/", html.encode(), {"content-type": "text/html; charset=utf-8"}))
    return list(page_faults.faults(document, repeated_lines.strip(document, set()), set(), str))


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
    "awards": "<h2>Best Picture</h2>" + "".join(f"<p>Best Picture {1960 + n}: {x}" for n, x in enumerate(CITIES)),
}
STUFFED = {
    "brackets": "<p>" + "grater (cheap) " * 80,
    "two letters": "<p>" + "tv " * 200,
    "with a digit": "<p>" + "ps5 " * 200,
    "hyphens": "<p>" + "sieve-" * 200,
    "short": "<p>" + "cheap toaster best toaster buy toaster " * 4,
    "one line again and again": "<li>watches" * 80,
    "doorway": "".join(f"<p>Best watches in {city} {city[::-1]} deals.</p>" for city in CITIES),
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
