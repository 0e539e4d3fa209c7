import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.search.passage_choice import rank_passages
from engine.search.snippets import LENGTH, query_marker
from tests.search.shelf import page

PADDING = "Nothing of interest stands in this sentence. " * 20


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("query", "Queries query quern", ["Queries", "query"]),
        ("cafe strasse", "Straße ﬁn Cafe\u0301 x", ["Straße", "Cafe\u0301"]),
        ("檔案管理", "的档案管理和方案", ["档案管理"]),
        ("データ", "ﾃﾞｰﾀとデータ", ["ﾃﾞｰﾀ", "データ"]),
        ("abc", "用ＡＢＣ做", ["ＡＢＣ"]),
        ("C++ os.path.join", "In C++, os.path.join()", ["C++", "os.path.join"]),
        ("the who", "The end of The Who", ["The Who"]),
        ("wine -red site:docs", "red wine docs", ["wine"]),
        ("", "anything", []),
    ],
)
def test_highlights(query, text, marked):
    assert [text[start:end] for start, end in query_marker(query).spans(text)] == marked


@given(*[st.text(st.sampled_from("ab ßﬁé\u0301\u00ad档案ﾃﾞ.+") | st.characters(), max_size=n) for n in (30, 4)])
def test_highlights_lie_in_order_inside_the_text(text, query):
    ends = [end for span in query_marker(query).spans(text) for end in span]
    assert ends == sorted(ends)
    assert all(0 <= end <= len(text) for end in ends)


def test_the_passage_with_most_of_the_words_is_shown_with_its_section(embedded):
    intro, middle = f"Red things. {PADDING}\n", f"Straße wine alone. {PADDING}\n"
    sections = [(0, "top"), (len(intro), "middle"), (len(intro + middle), "cellar")]
    embedded.put(page("a", f"{intro}{middle}Keep red wine cool. {PADDING}", sections=sections, title="Wines"))
    [hit] = embedded.search("red wine").hits
    assert hit.snippet.startswith("Keep red wine cool.")
    assert hit.snippet.endswith("…") and len(hit.snippet) <= LENGTH + 2
    assert (hit.highlights, hit.title_highlights) == ([(5, 8), (9, 13)], [(0, 5)])
    assert hit.section_url == "https://docs.test/a#cellar"
    assert embedded.search("things").hits[0].section_url is None


def test_a_long_page_shows_the_section_that_is_named_for_the_word(shelf):
    mention = f"See max_size. {PADDING}\n" * 100
    body = f"{mention}max_size (integer)\nSets the limit.\n{mention}A last wörd, 最后一句话"
    shelf.put(page("a", body, sections=[(500, "intro"), (len(mention), "GUC-MAX-SIZE"), (len(mention) + 35, "rest")]))
    hits = [shelf.search(query).hits[0] for query in ("max_size", "word", "一句话")]
    assert hits[0].snippet.startswith("max_size (integer) Sets the limit.")
    assert [hit.section_url.partition("#")[2] for hit in hits] == ["GUC-MAX-SIZE", "rest", "rest"]
    assert all(hit.snippet.endswith("this sentence. A last wörd, 最后一句话") for hit in hits[1:])


def test_a_page_found_by_its_links_shows_its_description_or_its_start(embedded):
    linked = {"anchors": ["refund"], "title": "Terms"}
    embedded.put(page("a", "Money back", description="Our terms", **linked), page("b", "Terms\nMoney back", **linked))
    assert {hit.snippet for hit in embedded.search("refund").hits} == {"Our terms", "Money back"}


def test_nosnippet_gives_no_text(embedded):
    embedded.put(page("a", "apple", description="apple", nosnippet=True))
    assert [(hit.snippet, hit.highlights) for hit in embedded.search("apple").hits] == [("", [])]


def test_the_passage_with_all_the_words_is_found_far_into_a_page(shelf):
    before = f"A wombat. {PADDING}\n" * 40
    shelf.put(page("a", f"{before}The wombat digs burrows.\n{PADDING}", sections=[(0, "top"), (len(before), "homes")]))
    [hit] = shelf.search("wombat burrows").hits
    assert hit.snippet.startswith("The wombat digs burrows.")
    assert hit.section_url == "https://docs.test/a#homes"


def test_a_page_cannot_turn_round_the_text_of_results(shelf):
    shelf.put(page("a", "An \u202eodd \u2067apple", title="\u202eApple"))
    [hit] = shelf.search("apple").hits
    assert (hit.snippet, hit.highlights) == ("An odd apple", [(7, 12)])
    assert (hit.title, hit.title_highlights) == ("Apple", [(0, 5)])


def test_a_section_near_the_top_is_linked(embedded):
    embedded.put(page("a", "Cover\nThe wombat", sections=[(0, "page=1"), (6, "page=2")]))
    links = [embedded.search(query).hits[0].section_url for query in ("cover", "wombat")]
    assert links == [None, "https://docs.test/a#page=2"]


def test_a_page_that_is_about_the_word_is_shown_from_its_top(embedded):
    opening = f"This kettle boils a litre in two minutes, and is quiet. {PADDING}\n"
    body, sections = f"{opening}The kettle came late, and its box had a dent in it.", [(len(opening), "reviews")]
    embedded.put(page("a", body, title="Steel kettle", sections=sections))
    assert embedded.search("kettle").hits[0].section_url is None


def test_a_long_page_that_has_changed_is_cut_into_passages_again():
    for before in (10, 40):
        body = f"{PADDING}\n" * before + "Walrus tusks\n" + f"{PADDING}\n" * (70 - before)
        [(passage, _)] = rank_passages(
            page("a", body, outline=[(body.index("Walrus"), 1, f"Part {before}")]), body, query_marker("walrus")
        )
        assert (passage.start, passage.headings) == (body.index("Walrus"), (f"Part {before}",))
