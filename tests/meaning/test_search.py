"""Pages are found by meaning, under the same rules as by words."""

from contextlib import nullcontext
from math import prod

import pytest

from engine.errors import BadInput, Unavailable
from tests.meaning.help_desk import DEFAULT_MODELS, HELP_DESK, MONEY_BACK, article, site_of
from tests.support.installation import Installation
from tests.support.services import fresh_index
from tests.support.website import Website

# Many pages that are nearer to the question about money than any of the help desk.
CROWD = site_of(
    {
        f"/bank/{n}": article(f"Refund {n}", f"<p>You get your money back for order {n}, in {n + 2} days.</p>")
        for n in range(12)
    }
    | {"/other/garden": article("Plants", "<p>Withered plants are reimbursed if you return them.</p>")}
)


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def desk(request, tmp_path_factory):
    """The help desk, which is public, and a second site for the group `staff`."""
    with fresh_index() if request.param == "cluster" else nullcontext({}) as variables:
        orbweave = Installation(tmp_path_factory.mktemp("desk"), **DEFAULT_MODELS, **variables)
        for name, pages, options in (("desk", HELP_DESK, {}), ("crowd", CROWD, {"groups": "staff"})):
            site = Website(pages)
            orbweave.crawl(site, name=name, **options)
            site.stop()
        assert orbweave.paths(MONEY_BACK, site="desk") == []
        orbweave.run("embed")
        with orbweave.searching():
            yield orbweave


def public(orbweave, query, **request):
    return orbweave.paths(query, groups=("public",), **request)


def test_a_question_finds_a_page_that_has_none_of_its_words(desk):
    assert public(desk, MONEY_BACK)[0] == "/refunds"
    assert public(desk, MONEY_BACK, mode="words") == []
    assert public(desk, "are there any job openings")[0] == "/careers"


def test_a_right_word_of_a_question_is_not_respelt(desk):
    question = "are you firing or recruiting people now"
    assert desk.search(question, mode="words").suggestion
    assert desk.search(question).suggestion is None
    assert desk.search("send your aplication to the recruiting team").suggestion.startswith("send your application")


def test_questions_cross_languages(desk):
    assert public(desk, "你们在招聘工程师吗")[0] == "/careers"
    assert public(desk, "what time does the store open in the morning")[0] == "/zh"
    assert public(desk, "商店几点钟开始上班呢")[0] == "/zh"


def test_the_snippet_and_the_link_come_from_the_passage_that_matched(desk):
    hit = desk.search("how to clean dirty upholstery after an accident", site="desk").hits[0]
    assert hit.section_url.endswith("/chair#stains")
    assert hit.headings == ["The chair", "Care", "Stains"]
    assert "Blot spilled wine" in hit.snippet


@pytest.mark.parametrize(
    "query", ["money", "job openings", '"get my money back"', "get_money_back", "+money back please"]
)
def test_look_ups_match_by_words_alone(desk, query):
    assert public(desk, query) == []


@pytest.mark.parametrize(
    "query", ["xqzv wkrp jjjj", "florb grommish snarkle wug blicket", "how do I zorble a quuxfrob"]
)
def test_nonsense_finds_nothing(desk, query):
    assert desk.paths(query) == []


def test_the_mode_meaning_takes_any_query(desk):
    assert public(desk, "job openings", mode="meaning")[0] == "/careers"
    assert desk.json("search", "job openings", "--mode", "meaning")["hits"][0]["url"].endswith("/careers")


def test_no_private_page_is_found_by_meaning(desk):
    assert len(desk.search(MONEY_BACK, groups=("staff",)).hits) > 10
    for mode in ("auto", "meaning"):
        results = desk.search(MONEY_BACK, groups=("public",), facets=True, mode=mode)
        assert {hit.site for hit in results.hits} == {facet.value for facet in results.facets["site"]} == {"desk"}
        assert results.total == len(results.hits)


def test_a_filter_does_not_starve_the_results(desk, monkeypatch):
    monkeypatch.setattr("engine.search.retrievers.meaning.PASSAGES", 1)
    assert len(desk.paths(MONEY_BACK, mode="meaning")) > 10  # more passages are asked for, until there are enough pages
    monkeypatch.setattr("engine.search.retrievers.meaning.CANDIDATES", 3)
    assert desk.paths(MONEY_BACK, site="desk")[0] == "/refunds"
    assert "/other/garden" in desk.paths(f"{MONEY_BACK} -order", site="crowd")


def test_paging_and_explanations_cover_pages_found_by_meaning(desk):
    whole = desk.search(MONEY_BACK, explain=True)
    paged = [path for page in range(1, 8) for path in desk.paths(MONEY_BACK, limit=3, page=page)]
    assert paged == desk.paths(MONEY_BACK) and len(paged) == whole.total
    [hit] = [hit for hit in whole.hits if hit.url.endswith("/refunds")]
    why = hit.explanation
    assert why["shares"] == {"meaning": 1} and why["kind"] == "question"
    assert prod(why[name] for name in ("text_match", "site_weight", "prior")) == pytest.approx(hit.score)


def test_site_weights_and_new_groups_act_on_pages_found_by_meaning(desk):
    assert desk.search(MONEY_BACK).hits[0].site == "crowd"
    desk.run("site", "set", "desk", "--weight", "1000")
    assert desk.paths(MONEY_BACK)[0] == "/refunds"
    desk.run("site", "set", "desk", "--groups", "staff")
    assert public(desk, MONEY_BACK) == []
    desk.run("site", "set", "desk", "--groups", "public", "--weight", "1")
    assert desk.run("embed").stdout == "Embedded 0 passages.\n"
    assert public(desk, MONEY_BACK)[0] == "/refunds"


def test_the_mode_meaning_says_why_it_cannot_search(orbweave, website):
    orbweave.crawl(website({"/": "hello"}))
    with pytest.raises(Unavailable, match="orbweave embed"):
        orbweave.search("greeting", mode="meaning")
    orbweave.variables["ORBWEAVE_EMBEDDING_MODEL"] = "off"
    with pytest.raises(BadInput, match="is off"):
        orbweave.search("greeting", mode="meaning")
