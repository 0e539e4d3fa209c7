"""What a reader sees on a blog, a shop or a forum can be found, on both backends."""

from contextlib import closing, nullcontext

import pytest

from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from tests.signals.library import Library, page, prose, with_index
from tests.support.installation import Installation
from tests.support.services import fresh_index

FOOTER = "<footer>Visit us at 12 Quayside Lane</footer>"
RECALL = "<p>Recall notice: some jars of tahini sold this spring may contain glass, so please bring them back.</p>"
PLACES = {
    "reply": "<main>{story}</main><div class=replies><p>Try a {word}.</div>",
    "warning": '<aside class="warning">Mind the {word}.</aside><div>{story}</div>',
    "introduction": "<header>All about the {word}.</header><div>{story}</div>",
    "classified": '{story}<div class="ad">One {word} for sale.</div>',
    "collapsed": '{story}<table><tr style="display:none"><td>A {word} inside.</table>',
    "tab": "{story}<div hidden>The {word} tab.</div>",
    "preview": '<div style="display:none;max-height:0">This week, the {word}.</div>{story}',
}
ANIMALS = dict(zip(PLACES, ["walrus", "badger", "pelican", "llama", "ferret", "gecko", "marmot"], strict=True))
SIZES = ["petite", "small", "medium", "large", "tall"]
STORY = prose("story", 400)


def recipe(n):
    diet = "<p>Vegan</p>" * (n < 20) + "<table><tr><th>Status:<td>Extension</table>" * (n % 2)
    return page(f"Dish {n}", diet + prose(n) + RECALL * (n < 45))


def product(n):
    facts = f"<ul><li>SKU: TS-{n:05}<li>Colour: {('red', 'blue', 'green')[n % 3]}<li>Size: {SIZES[n % 5]}</ul>"
    return page("Linen shirt", prose("shirt") + facts)


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def library(request, tmp_path_factory):
    recipes = {f"/recipe/{n}": recipe(n) for n in range(60)}
    recipes["/guide"] = page("Cooking", "<p>Most of our vegan dishes use tahini.</p>" + prose("guide", 300))
    web = {f"/{name}": page("Post", PLACES[name].format(story=prose(name), word=ANIMALS[name])) for name in PLACES}
    web["/spoiler"] = page("Review", f"<p>The butler <span data-nosnippet>and the cook</span> did it.{prose('r')}")
    web |= {f"/herons/{word}": page("Herons", f"{STORY}<p>We saw {word}.") for word in ("otters", "shrews", "none")}
    web |= {f"/lamp/{n}": page("Lamp", f"<main>{prose('lamp')}</main><aside>SKU: L{n}00</aside>") for n in range(3)}
    home = tmp_path_factory.mktemp("home")
    with (
        fresh_index() if request.param == "cluster" else nullcontext({}) as variables,
        Installation(home, **variables).store() as store,
        closing((library := Library(store)).sync),
    ):
        library.crawl({path: html + FOOTER for path, html in with_index(recipes).items()})
        library.crawl(with_index(web), "blog.test")
        library.crawl(with_index({f"/{n}": product(n) for n in range(300)}), "shop.test")
        yield library


def search(library, query, **request):
    with closing(Searcher(library.store)) as searcher:
        return searcher.search(SearchRequest(query, **{"groups": None, "autocorrect": False, **request}))


@pytest.mark.parametrize(("word", "recipes"), [("vegan", 20), ("tahini", 45)])
def test_a_repeated_line_finds_its_pages_below_one_that_is_about_the_word(library, word, recipes):
    first, *others = library.find(word)
    assert (first, set(others)) == ("/guide", {f"/recipe/{n}" for n in range(recipes)})


def test_a_repeated_table_cell_finds_its_pages(library):
    assert len(library.find('"status extension"')) == 30


def test_text_on_every_page_finds_the_home_page(library):
    assert library.find("quayside") == ["/"]


@pytest.mark.parametrize("place", PLACES)
def test_text_outside_the_main_text_is_found_and_quoted_only_when_it_matches(library, place):
    [hit] = search(library, ANIMALS[place]).hits
    assert hit.url.endswith(place)
    assert [hit.snippet[start:end] for start, end in hit.highlights] == [ANIMALS[place]]
    assert not any(ANIMALS[place] in hit.snippet for hit in search(library, "post").hits)
    assert library[f"blog.test/{place}"].notes == []


@pytest.mark.parametrize("query", ["butler", '"the cook"'])
def test_text_marked_nosnippet_is_found_and_never_quoted(library, query):
    [hit] = search(library, query).hits
    assert hit.url.endswith("/spoiler")
    assert "cook" not in hit.snippet


def test_products_with_one_description_are_separate_results(library):
    petite = search(library, "petite", facets=True)
    assert (petite.total, [(one.value, one.count) for one in petite.facets["site"]]) == (60, [("shop.test", 60)])
    assert search(library, "linen shirt").total == 300


def test_products_that_differ_only_in_an_aside_are_separate_results(library):
    assert len(library.find("lamp")) == 3
    assert library.find("L200") == ["blog.test/lamp/2"]


@pytest.mark.parametrize("sort", ["relevance", "date"])
@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("otters", ["otters"]),
        ("herons shrews", ["shrews"]),
        ("herons shrews unicorns", ["shrews"]),
        ("herons otters shrews", ["otters", "shrews"]),
    ],
)
def test_a_copy_is_not_folded_under_a_page_that_lacks_one_of_its_query_words(library, query, shown, sort):
    results = search(library, query, facets=True, sort=sort)
    assert sorted(hit.url.rpartition("/")[2] for hit in results.hits) == shown
    assert results.total == results.facets["site"][0].count == len(shown)
    pages = [search(library, query, limit=1, page=n + 1, sort=sort).hits[0].url for n in range(len(shown))]
    assert pages == [hit.url for hit in results.hits]


def test_copies_that_hold_the_same_query_words_are_one_result(library):
    assert [hit.similar for hit in search(library, "herons saw").hits] == [2]
