"""The cluster's analyzers. They copy engine.text, so that a query sent with curl is analyzed like Orbweave's own.

The analyzers whose names begin with `ask_` are for queries.
"""

from functools import cache
from typing import Any

from engine.index.fields.registry import FILLER
from engine.text.folding import folding_table, joining_table
from engine.text.languages import LANGUAGES, PAGE_LANGUAGES, SCRIPT_LANGUAGES
from engine.text.query_kind import QUESTION
from engine.text.stemming import TAG
from engine.text.stop_words import ELISION, ENGLISH_STOP_WORDS, NOT_CONTENT
from engine.text.tokens import LONGEST_TOKEN, MOST_TOKENS, UNSPACED
from engine.text.word_forms import tag_of

# Begins the value that holds a field's extra tokens, which only its loose tokens take. No text has this code point.
EXTRAS = "\ufdd0"
# Joins the spellings of one word, in the text that `ask_spellings` is given.
EITHER = "|"
# Ends the name of an analyzer that is like another, but first drops stop words and question words.
CONTENT_WORDS = "_of_content_words"

# Java's regular expressions. Possessive quantifiers keep a very long token from overflowing the stack.
_ANY = r"\p{L}\p{M}\p{N}"
# Java tries a class's ranges one by one. So these two begin with a range that settles it for ASCII.
_UNSPACED = rf"[[^\x00-\x7f]&&[{UNSPACED}]]"
_LETTER = f"[a-z0-9[{_ANY}&&[^{UNSPACED}]]]"
_PART = f"[_{_LETTER}]"
_WORD = rf"(?:(?<![_.)\]{_LETTER}])\.)?{_PART}++(?:\.{_PART}++)*+(?:(?<=[a-z])(?:\+\+|#(?!{_PART})))?"
_PAIR = f"{_UNSPACED}{{2}}"

_FOLDING = ("fold", "compose")
_LUCENE_LANGUAGES = [code for code in PAGE_LANGUAGES if LANGUAGES[code].in_lucene]


@cache
def analysis() -> dict[str, Any]:
    stem = ["skip_tagged", *(name for code in SCRIPT_LANGUAGES for name in _stemming(code))]
    settings: dict[str, Any] = {
        "char_filter": {
            "fold": _mapping(folding_table()),
            "compose": _mapping(joining_table()),
            "fill": _replacing(rf"\A[^{_ANY}]*+\z", FILLER),
            "join": _replacing(f"[^{_ANY}]++", ""),
            "no_extras": _replacing(rf"\A{EXTRAS}.*+", ""),
            "no_elision": _replacing(ELISION, ""),
            "only_content": _replacing(NOT_CONTENT, " "),
            "trim": _replacing(r"\A\s++|\s++\z", ""),
            "one_space": _replacing(r"\s++", " "),
            "no_question": _replacing(f"(?:{QUESTION}).*+", ""),
            "unfindable": _replacing(r"\A.++", EXTRAS),
        },
        "tokenizer": {
            "loose": {"type": "pattern", "pattern": f"{_LETTER}++|{_UNSPACED}", "group": 0},
            "exact": _overlapping(f"{_WORD}|{_PAIR}|(?<!{_UNSPACED}){_UNSPACED}"),
            "pairs": _overlapping(_PAIR),
            "loose_pairs": _overlapping(f"{_LETTER}++|{_PAIR}|(?<!{_UNSPACED}){_UNSPACED}"),
        },
        "filter": _filters(),
        "analyzer": {
            "loose": _analyzer("loose", ["short", *stem], "fill"),
            "exact": _analyzer("exact", ["short"], "fill", "no_extras"),
            "name": _analyzer("keyword", ["short", "not_blank"], "fill", "no_extras", "join"),
            "ask_loose": _analyzer("loose", ["short", "first", "forms", *stem]),
            "ask_phrase": _analyzer("loose", ["short", *stem]),
            "ask_exact": _analyzer("exact", ["first"]),
            "ask_name": _analyzer("keyword", [], "join"),
            "ask_words": _analyzer("exact", ["first", "no_stop_words", "parts", *stem]),
            "ask_word_forms": _analyzer("exact", ["first", "no_stop_words", "forms", "parts", *stem], "no_elision"),
            "ask_marked": _analyzer("exact", ["first", "blank_unmarked", "not_blank"]),
            "ask_pairs": _analyzer("pairs", ["first"]),
            # For a plain `match`. A pair that is offered whole and in parts is searched for as a phrase of its parts.
            "ask_match": _analyzer("loose_pairs", ["short", "forms", "part_pair", "parts", *stem], "no_elision"),
            "ask_spellings": {"type": "custom", "tokenizer": "whitespace", "filter": ["either", *stem]},
            # Gives no token for a question, and for any other query one token that matches no page.
            "ask_unless_question": _analyzer("whitespace", [], "trim", "one_space", "no_question", "unfindable"),
        },
    }
    for name in ("ask_loose", "ask_phrase", "ask_exact", "ask_name", "ask_word_forms"):
        analyzer = settings["analyzer"][name]
        char_filters = [*_FOLDING, "only_content", *analyzer["char_filter"][len(_FOLDING) :]]
        settings["analyzer"][name + CONTENT_WORDS] = analyzer | {"char_filter": char_filters}
    return settings


def _filters() -> dict[str, Any]:
    forms = [", ".join(["only_words", *_stemming(code), f"tag_{code}"]) for code in _LUCENE_LANGUAGES]
    filters = {
        "short": {"type": "length", "max": LONGEST_TOKEN},
        "first": {"type": "limit", "max_token_count": MOST_TOKENS},
        "no_stop_words": {"type": "stop", "stopwords": sorted(ENGLISH_STOP_WORDS)},
        "blank_unmarked": _replacing(r"\A.*(?<![+#])\z", ""),
        "not_blank": {"type": "length", "min": 1},
        "parts": {
            "type": "word_delimiter_graph",
            "preserve_original": True,
            "split_on_case_change": False,
            "split_on_numerics": False,
            "stem_english_possessive": False,
        },
        "part_pair": _replacing(rf"\A({_UNSPACED})({_UNSPACED})\z", "$1_$2"),
        "either": {"type": "pattern_capture", "patterns": [f"([^{EITHER}]+)"], "preserve_original": False},
        "skip_tagged": {"type": "keyword_marker", "keywords_pattern": f"{TAG}.*"},
        "only_words": {"type": "keyword_marker", "keywords_pattern": f".*[^{_LETTER}].*"},
        # Offers each word as it is, and as the tagged stem of each language.
        "forms": {"type": "multiplexer", "filters": forms},
    }
    for code in (*SCRIPT_LANGUAGES, *_LUCENE_LANGUAGES):
        language = LANGUAGES[code]
        before, after = ([_replacing(*rule) for rule in rules] for rules in (language.rewrites, language.stem_rewrites))
        steps = [*before, {"type": "snowball", "language": language.name.title()}, *after]
        filters |= dict(zip(_stemming(code), steps, strict=True))
    return filters | {f"tag_{code}": _replacing(rf"\A(?={_LETTER}++\z)", tag_of(code)) for code in _LUCENE_LANGUAGES}


def _stemming(code: str) -> list[str]:
    """The names of the filters that stem a language: its stemmer, and the rewrites before and after it."""
    language = LANGUAGES[code]
    return [f"stem_{code}_{step}" for step in range(len(language.rewrites) + 1 + len(language.stem_rewrites))]


def _mapping(table: dict[str, str]) -> dict[str, Any]:
    return {"type": "mapping", "mappings": [f"{_escaped(old)}=>{_escaped(new)}" for old, new in table.items()]}


def _escaped(text: str) -> str:
    """Escape the ASCII characters that an analyzer's rule would read as syntax."""
    return "".join(f"\\u{ord(one):04x}" if one.isascii() and not one.isalnum() else one for one in text)


def _replacing(pattern: str, replacement: str) -> dict[str, Any]:
    return {"type": "pattern_replace", "pattern": pattern, "replacement": replacement}


def _overlapping(token: str) -> dict[str, Any]:
    """A tokenizer whose tokens may overlap: after a pair of Chinese characters, it advances by only one character."""
    return {"type": "pattern", "pattern": rf"(?=({token}))(?:{_UNSPACED}|\1)", "group": 1}


def _analyzer(tokenizer: str, filters: list[str], *char_filters: str) -> dict[str, Any]:
    return {"type": "custom", "char_filter": [*_FOLDING, *char_filters], "tokenizer": tokenizer, "filter": filters}
