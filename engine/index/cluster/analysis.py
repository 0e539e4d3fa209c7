"""engine.text.tokens in a cluster's terms, so that a query sent with curl is analyzed as Orbweave's own are."""

from functools import cache
from typing import Any

from engine.index.fields.registry import FILLER
from engine.text.folding import folding_table
from engine.text.tokens import LONGEST_TOKEN, MOST_TOKENS, STOP_WORDS, UNSPACED

# Java's regular expressions. Possessive quantifiers keep a very long token from overflowing the stack.
_ANY = r"\p{L}\p{M}\p{N}"
_UNSPACED = f"[{UNSPACED}]"
_LETTER = f"[{_ANY}&&[^{UNSPACED}]]"
_PART = f"[_{_LETTER}]"
_WORD = rf"(?:(?<![_.)\]{_LETTER}])\.)?{_PART}++(?:\.{_PART}++)*+(?:(?<=[a-z])(?:\+\+|#(?!{_PART})))?"
_PAIR = f"{_UNSPACED}{{2}}"


@cache
def analysis() -> dict[str, Any]:
    return {
        "char_filter": {
            "fold": {"type": "mapping", "mappings": [_rule(*change) for change in folding_table().items()]},
            "fill": {"type": "pattern_replace", "pattern": rf"\A[^{_ANY}]*+\z", "replacement": FILLER},
            "join": {"type": "pattern_replace", "pattern": f"[^{_ANY}]++", "replacement": ""},
        },
        "tokenizer": {
            "loose": {"type": "pattern", "pattern": f"{_LETTER}++|{_UNSPACED}", "group": 0},
            "exact": _overlapping(f"{_WORD}|{_PAIR}|(?<!{_UNSPACED}){_UNSPACED}"),
            "pairs": _overlapping(_PAIR),
        },
        "filter": {
            "short": {"type": "length", "max": LONGEST_TOKEN},
            "stem": {"type": "stemmer", "language": "porter2"},
            "first": {"type": "limit", "max_token_count": MOST_TOKENS},
            "telling": {"type": "stop", "stopwords": sorted(STOP_WORDS)},
            "blank_unmarked": {"type": "pattern_replace", "pattern": r"\A.*(?<![+#])\z", "replacement": ""},
            "not_blank": {"type": "length", "min": 1},
            "parts": {
                "type": "word_delimiter_graph",
                "preserve_original": True,
                "split_on_case_change": False,
                "split_on_numerics": False,
                "stem_english_possessive": False,
            },
        },
        "analyzer": {
            "loose": _analyzer("loose", ["short", "stem"], "fill"),
            "exact": _analyzer("exact", ["short"], "fill"),
            "name": _analyzer("keyword", ["short"], "join", "fill"),
            "ask_loose": _analyzer("loose", ["short", "first", "stem"]),
            "ask_phrase": _analyzer("loose", ["short", "stem"]),
            "ask_exact": _analyzer("exact", ["first"]),
            "ask_name": _analyzer("keyword", [], "join"),
            "ask_words": _analyzer("exact", ["first", "telling", "parts", "stem"]),
            "ask_marked": _analyzer("exact", ["first", "blank_unmarked", "not_blank"]),
            "ask_pairs": _analyzer("pairs", ["first"]),
        },
    }


def _rule(old: str, new: str) -> str:
    def escaped(text: str) -> str:
        units = text.encode("utf-16-be").hex()
        return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))

    return f"{escaped(old)}=>{escaped(new)}"


def _overlapping(token: str) -> dict[str, Any]:
    """Looks ahead for the token, and then moves on by only one character if it is a pair."""
    return {"type": "pattern", "pattern": rf"(?=({token}))(?:{_UNSPACED}|\1)", "group": 1}


def _analyzer(tokenizer: str, filters: list[str], *char_filters: str) -> dict[str, Any]:
    return {"type": "custom", "char_filter": ["fold", *char_filters], "tokenizer": tokenizer, "filter": filters}
