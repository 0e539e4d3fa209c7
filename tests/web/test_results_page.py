"""The results page at its routes: where its links lead, what a new search keeps, and what it says of few results."""

import shutil

import pytest

from tests.support.installation import Installation
from tests.web.serving import application, follow


@pytest.fixture(scope="module")
def web(manuals, tmp_path_factory):
    home = shutil.copytree(manuals.home, tmp_path_factory.mktemp("results") / "home")
    with application(Installation(home).store()) as web:
        yield web


def paths(visitor, path):
    return ["/" + link.attrs["href"].split("/", 3)[3] for link in visitor.page(path).css(".hit h2 a")]


def test_a_title_opens_the_section_of_its_snippet(web, manuals):
    visitor = web.visitor()
    assert paths(visitor, "/?q=delimiter") == ["/v1/strings#str.split"]
    assert follow(visitor, "/?q=delimiter", ".facts a", "Top of page") == manuals.manual.at("/v1/strings")


def test_an_order_says_that_it_leaves_pages_out(web):
    visitor = web.visitor()
    assert len(paths(visitor, "/?q=vacuum+analyze&sort=date")) == 1
    assert len(paths(visitor, follow(visitor, "/?q=vacuum+analyze&sort=date", ".query-notice a", "relevance"))) == 2
    assert visitor.texts("/?q=vacuum&sort=date", ".query-notice") == []


def test_a_new_search_keeps_the_order_the_mode_and_the_filters(web):
    kept = {"q": "vacuum", "sort": "date", "mode": "words", "site": "manual", "hl": "zh"}
    visitor = web.visitor()
    assert visitor.form(visitor.get("/", params=kept | {"page": 2}), ".search-box") == kept


def test_a_corrected_query_can_be_searched_as_typed(web):
    visitor, path = web.visitor(), "/?q=vacuum+analize"
    assert visitor.texts(path, ".suggestion") == [
        "Showing results for vacuum analyze. Search instead for vacuum analize."
    ]
    as_typed = follow(visitor, path, ".suggestion a", "analize")
    assert visitor.texts(as_typed, ".suggestion") == ["Did you mean vacuum analyze?"]
    assert len(paths(visitor, as_typed)) == 2


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ("q=vacuum&filetype=document", "There are no documents to search."),
        ("q=vacuum&filetype=image", "“vacuum” has results, but none of this kind."),
        ("q=vacuum&site=blog", "“vacuum” has results, but none with these filters."),
        ("q=vacuum&site=gone", "No page passes these filters."),
        ("q=xyzzy&site=blog", "Nothing matches “xyzzy”."),
    ],
)
def test_spelling_is_blamed_only_where_the_words_match_nothing(web, parameters, said):
    heading, advice = web.visitor().texts(f"/?{parameters}", ".nothing h2, .nothing ul")
    assert heading == said
    assert ("spelling" in advice) == ("xyzzy" in said)


def opted_in(web):
    visitor = web.visitor()
    visitor.submit("/preferences", hl="en", theme="system", personal_ranking="on")
    return visitor


def click(visitor, site):
    visitor.post("/api/click", params={"id": visitor.hits("", site=site)[0]["id"], "position": 1})


def test_one_click_elsewhere_leaves_personal_ranking_in_force(web):
    visitor = opted_in(web)
    for site in ["blog"] * 10 + ["manual"]:
        click(visitor, site)
    plain, personal = (
        {hit["site"]: hit["score"] for hit in one.hits("note", limit=50)} for one in (web.visitor(), visitor)
    )
    assert personal["blog"] / plain["blog"] > 1.2 * personal["manual"] / plain["manual"]


def test_a_click_changes_the_next_search_and_not_the_next_page(web):
    visitor, plain = opted_in(web), web.visitor()
    last = plain.hits("note", limit=50)[-1]
    visitor.get("/?q=note")
    visitor.post("/api/click", params={"id": last["id"], "position": 1})
    assert paths(visitor, "/?q=note&page=2") == paths(plain, "/?q=note&page=2")
    first, second = paths(visitor, "/?q=note"), paths(visitor, "/?q=note&page=2")
    assert first != paths(plain, "/?q=note")
    assert len({*first, *second}) == 14


def test_every_image_is_shown_and_its_type_facet_keeps_the_grid(web):
    visitor = web.visitor()
    [late] = visitor.hits("late", filetype="image")
    with web.store.write() as db:  # as if the crawl had had no time for it
        db.exec_driver_sql(f"DELETE FROM snapshots WHERE page_id = {late['id']}")
    images = [visitor.get(image.attrs["src"]) for image in visitor.page("/?filetype=image").css(".pictures img")]
    assert sorted(image.headers["content-type"] for image in images) == ["image/png", "image/svg+xml", "image/webp"]
    assert all("sandbox" in image.headers["content-security-policy"] for image in images)
    assert len(visitor.texts(follow(visitor, "/?filetype=image", ".facet a", "SVG"), ".pictures li")) == 1


def test_a_shared_link_leaves_the_saved_language_alone(web):
    visitor = web.visitor()
    assert visitor.get(follow(visitor, "/?q=note&hl=zh", "footer a", "English")).url.query == b"q=note"
    assert visitor.texts("/?q=note&hl=zh", ".tabs a")[0] == "全部"
    assert visitor.page("/", q="note").css_first("html").attrs["lang"] == "en"
    assert visitor.get("/language?hl=en&next=//other.example", follow_redirects=False).headers["location"] == "/"


@pytest.mark.parametrize(
    ("parameters", "offers"),
    [
        ({"q": "spli"}, {"split", "splits", "splitlines", "splinter"}),
        ({"q": "spli", "site": "blog"}, {"splinter"}),
        ({"q": "site:blog spli"}, {"site:blog splinter"}),
        ({"q": "vacuum re"}, {"vacuum reclaims"}),
        ({"q": '"vacuum reclaims de'}, {'"vacuum reclaims dead"'}),
        ({"q": '"then reclaims de'}, set()),
    ],
)
def test_completion_offers_what_the_filtered_pages_say(web, parameters, offers):
    assert set(web.visitor().get("/api/complete", params=parameters).json()[1]) == offers


def test_a_snapshot_leads_to_all_the_words_and_back_to_the_same_search(web):
    visitor, search = web.visitor(), "/?q=dead+rows&site=manual&sort=date"
    copy = visitor.page(follow(visitor, search, ".facts a", "Snapshot"))
    assert [copy.css_first(selector).text() for selector in ("mark", "#match")] == ["Rows", "dead rows"]
    assert copy.css_first(".banner nav a").attrs["href"] == search


def sections(visitor, query, **parameters):
    [hit] = visitor.hits(query, **parameters)
    return [(one["url"].partition("#")[2], one["headings"][-1], one["snippet"]) for one in hit["sections"]]


def test_the_api_gives_the_matching_sections_of_a_hit(web):
    visitor = web.visitor()
    split = ("str.split", "str.split", "Splits a text at each delimiter, and returns a list.")
    lines = ("str.splitlines", "str.splitlines(ends)", "Returns a list of the lines.")
    assert sorted(sections(visitor, "returns list", sections=3)) == [split, lines]
    assert len(sections(visitor, "returns list", sections=1)) == 1
    assert sections(visitor, "returns list") == sections(visitor, "calabash", sections=3) == []


@pytest.mark.parametrize(
    ("typed", "searched"),
    [
        ("str.spl", "str.split"),
        ("dead ro", "dead rows"),
        ("vacuum", None),
        ("vacu ", None),
        ("splinter vac", "splinter vacuum"),
    ],
)
def test_the_api_completes_a_half_typed_word(web, typed, searched):
    results = web.visitor().get("/api/search", params={"q": typed, "prefix": True, "autocorrect": False}).json()
    assert (results["suggestion"] if results["corrected"] else None) == searched


def test_the_api_filters_by_folder(web, manuals):
    hits = web.visitor().hits("vacuum", filter=f"folder:{manuals.manual.at('/v1/')}")
    assert [hit["title"] for hit in hits] == ["Cleaning"]
