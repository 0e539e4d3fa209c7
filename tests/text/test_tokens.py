import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.search.query_parser import parse
from engine.text.folding import Folded
from engine.text.languages import LANGUAGES
from engine.text.stemming import stem_in
from engine.text.stop_words import content_words, is_stop_word
from engine.text.tokens import camel_case_parts, tokens


@pytest.mark.parametrize(
    ("text", "loose", "exact"),
    [
        ("№5 3㎏", "no 5 3 kg", "no 5 3 kg"),
        ("Running Cafés.", "run cafe", "running cafes"),
        ("os.path.join(max_size).strip", "os path join max size strip", "os.path.join max_size strip"),
        ("C++11, C#/.NET a#b 1+1", "c 11 c net a b 1 1", "c++ 11 c# .net a b 1 1"),
        ("用ＰＤＦ檔案庫", "用 pdf 档 案 库", "用 pdf 档案 案库"),
        ("Java™ hy\u00adphen zero\u200bwidth", "java hyphen zerowidth", "java hyphen zerowidth"),
    ],
)
def test_tokens(text, loose, exact):
    assert tokens(text)[:2] == (loose.split(), exact.split())


def test_names_in_camel_case_are_parted_once_each():
    text = "Reader.parseXMLFile(path)\nURLs and HTML in Plain Words\nparseXMLFile, IOError"
    assert camel_case_parts(text) == ["IO Error", "parse XML File"]


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ('a "b c" -de', "word:a / phrase:b c / -word:de"),
        ('-v -C++ -猫 -"x" -1', "word:-v / -word:C++ / -word:猫 / -phrase:x / -word:1"),
        ('Site:"My docs" OR lang:en x', "site:My docs | lang:en / word:x"),
        ("OR a or b OR", "word:OR / word:a / word:or / word:b / word:OR"),
        ("--help e-mail - x:y", "word:--help / word:e-mail / word:- / word:x:y"),
        ("x (site:a OR site:b)", "word:x / site:a | site:b"),
        ('x -(a OR "b c") y', "word:x / -word:a / -phrase:b c / word:y"),
        ('"x NOT (a OR b) y"', "phrase:x NOT (a OR b) y"),
        ("x NOT (a OR b)", "word:x / -word:a / -word:b"),
        ("intitle:(a OR b) -site:(c OR d)", "intitle:a | intitle:b / -site:c / -site:d"),
        ("sqrt (-1) f(x)", "word:sqrt / word:(-1) / word:f(x)"),
        ('before:2026-13 "open', 'word:before:2026-13 / word:"open'),
    ],
)
def test_the_query_language(query, terms):
    choices = (" | ".join(f"{'-' * term.refused}{term.kind}:{term.text}" for term in choice) for choice in parse(query))
    assert " / ".join(choices) == terms


@given(st.text("aÉß™ﬁ\u0301\u200b ｶﾞか\u3099\u1100\u1161\u11a8한檔⼿"))
def test_each_place_of_a_folded_text_is_found_in_the_original(text):
    folded = Folded(f"{text} end")
    assert folded.source[folded.original(len(folded.text) - 3) :] == "end"


@pytest.mark.parametrize(
    ("query", "languages", "expected"),
    [
        ("How do I drop a table?", ("en",), "drop table?"),
        ("die Größe ändern", ("de", "en"), "Größe ändern"),
        ("die casting", ("en", "de"), "die casting"),
        ("mit der Maus", ("en", "de"), "Maus"),
        ("ссылки для таблиц", ("en", "ru"), "ссылки таблиц"),
        ("qu'est-ce que l'imprimante", ("fr",), "est-ce imprimante"),
        ("der die das", ("de",), "der die das"),
    ],
)
def test_a_stop_list_applies_where_the_query_is_likely_in_its_language(query, languages, expected):
    assert content_words(query, languages) == expected


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_language_has_the_stemmer_and_stop_list_that_its_entry_names(code):
    assert stem_in("xyq", code) == "xyq"
    assert not is_stop_word("xyz", code)
