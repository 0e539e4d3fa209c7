"""The forms of a word in the language of its page.

Loose tokens are stemmed by script alone, so a wrong guess of a page's language loses nothing. On top of them, a page
in German gets the German stem of each word, tagged with the language. A query's word is looked up in all these ways at
once, so the searcher names no language, and one language's stems never match the pages of another.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from engine.text import names_and_numbers, symbols
from engine.text.folding import fold
from engine.text.languages import LANGUAGES, PAGE_LANGUAGES
from engine.text.stemming import TAG, stem_in
from engine.text.stop_words import ENGLISH_STOP_WORDS, is_stop_word, without_stop_words
from engine.text.tokens import LONGEST_TOKEN, MOST_TOKENS, UNSPACED_RUN, is_word_character, spaced, words

MOST_REPEATS = 8  # of one stem in a field. BM25 gives little for more.
LONGEST_WORD = 60
# A word is looked for inside compounds if its stem has this many letters, and the compound has more on either side.
SHORTEST_PART = 4
SHORTEST_REST = 3
MOST_COMPOUND_WORDS = 5  # of one query: each costs a pass over the words of the index
COMPOUND_FIELDS = ("body", "title")
COMPOUND_SHARE = 0.4  # of what the rarest word would score, for a word inside a compound


class Part(NamedTuple):
    """A stem that may stand inside the compounds of a language."""

    prefix: str  # of that language's tokens
    stem: str

    @property
    def pattern(self) -> str:
        """Matches the tokens of those compounds, as a regular expression of Lucene's."""
        rest = f"[a-z]{{{SHORTEST_REST},}}"
        return f"{self.prefix}({rest}{self.stem}({rest})?|{self.stem}{rest})"

    def is_inside(self, token: str) -> bool:
        """What `pattern` matches, without the cost of compiling it."""
        before, found, after = token.removeprefix(self.prefix).partition(self.stem)
        rests = [len(rest) for rest in (before, after) if rest]
        return token.startswith(self.prefix) and bool(found and rests) and min(rests) >= SHORTEST_REST


class QueryWord(NamedTuple):
    """One word of a query, and the ways in which a page may hold it."""

    spellings: tuple[str, ...]  # a page holds the word if it has the `stem` of any of these among its loose tokens
    parts: tuple[Part, ...] = ()

    def parts_in(self, field: str) -> tuple[Part, ...]:
        return self.parts if field in COMPOUND_FIELDS else ()


def other_spellings(text: str, language: str | None) -> str:
    """The tokens that a field holds for the symbols, options, numbers and names in its text."""
    extras = list(map(symbols.symbol_token, symbols.symbols_in(text)))
    extras += map(symbols.option_token, symbols.options_in(text, language))
    extras += names_and_numbers.bare_numbers(text).values()
    if language != "de":  # where the stems already cover it
        extras += names_and_numbers.transcribed_names(text)
    return " ".join(extras)


def tagged_stems(text: str, language: str | None) -> str:
    """The tokens that a field holds for the stems of its text in the page's language."""
    if language not in PAGE_LANGUAGES:
        return ""
    counts: dict[str, int] = defaultdict(int)
    for piece, times in Counter(text.split()).items():
        for token in _tagged_stems(piece, language):
            counts[token] += times
    return "".join([f"{token} " * min(times, MOST_REPEATS) for token, times in counts.items()])


def is_tagged_stem(token: str) -> bool:
    return token.startswith(TAG) and token[1:2].isalpha()


@lru_cache(maxsize=2000)
def query_words(text: str, languages: tuple[str, ...]) -> tuple[QueryWord, ...]:
    """Each loose word and symbol of a query, with the ways in which pages in these languages may hold it."""
    written = written_forms(text)
    loose = [word for word in spaced(text).loose.split() if len(word.encode()) <= LONGEST_TOKEN]
    found = [
        _query_word(word, written.get(word, word), languages, compounds=len(loose) <= MOST_COMPOUND_WORDS)
        for word in loose[:MOST_TOKENS]
    ]
    found += (QueryWord((symbols.symbol_token(symbol),)) for symbol in symbols.asked_symbols(text))
    return tuple(found[:MOST_TOKENS])


@lru_cache(maxsize=2000)
def matching_words(text: str, languages: tuple[str, ...]) -> tuple[str, tuple[QueryWord, ...]]:
    """The words of which a page needs at least one to match a query.

    Returns the query without its stop words, and the extra terms that also match: its symbols, and other spellings of
    its words.
    """
    telling = without_stop_words(text, languages)
    whole = set(words(telling))
    plain = (word for word in query_words(telling, languages) if word.spellings[0] in whole)
    others = [QueryWord(word.spellings[1:], word.parts) for word in plain if word.spellings[1:]]
    signs = [QueryWord((symbols.symbol_token(symbol),)) for symbol in symbols.asked_symbols(text)]
    return "" if signs and ENGLISH_STOP_WORDS.issuperset(whole) else telling, (*signs, *others)


@lru_cache(maxsize=100_000)
def stems_of(word: str, language: str | None) -> tuple[str, ...]:
    """The folded stems of a lower-case word in a language.

    Empty if the language needs only its script's default stemmer.

    Stemmers need the accents that folding removes, and searchers leave them out, so both spellings are stemmed.
    """
    if language not in PAGE_LANGUAGES or not _is_stemmable(word):
        return ()
    attached = re.match(LANGUAGES[language].prefix_pattern, word)
    forms = [word[start:] for start in range(attached.end() + 1 if attached else 1)]
    stems = (fold(stem_in(spelling, language)) for form in forms for spelling in (form, fold(form)))
    return tuple(dict.fromkeys(one for one in stems if one and all(map(is_word_character, one))))


def compound_cuts(word: str, languages: Sequence[str]) -> list[tuple[int, str, str]]:
    """Each place where a lower-case word may be a compound's joint, with the tagged stems of the two parts."""
    return [
        (at, tag_of(code) + head[0], tag_of(code) + tail[0])
        for code in languages
        if code in LANGUAGES and LANGUAGES[code].compounds
        for at in range(SHORTEST_PART, min(len(word), LONGEST_WORD) - SHORTEST_PART + 1)
        if (head := stems_of(word[:at], code)) and (tail := stems_of(word[at:], code))
    ]


def compound_score(pages: int) -> float:
    """What a word scores inside a compound, in an index of this size. A cluster can't count such matches for BM25."""
    return COMPOUND_SHARE * math.log(1 + pages)


def written_forms(text: str) -> dict[str, str]:
    """The words of a text in lower case and with their accents, by their folded forms."""
    return {fold(word): word for word in _written_words(text)}


def tag_of(language: str) -> str:
    """What the tokens for a language's stems begin with."""
    return TAG + language


def _query_word(folded: str, written: str, languages: Sequence[str], compounds: bool) -> QueryWord:
    stems = [Part(tag_of(code), one) for code in languages for one in stems_of(written, code)]
    spelt = [folded, fold(names_and_numbers.transcribed(written)), *(prefix + one for prefix, one in stems)]
    parts = (
        Part(tag_of(code), one)
        for code in languages
        for one in stems_of(written, code)[:1]
        if compounds and LANGUAGES[code].compounds and len(one) >= SHORTEST_PART and not is_stop_word(written, code)
    )
    return QueryWord(tuple(dict.fromkeys(spelt)), tuple(parts))


@lru_cache(maxsize=100_000)
def _tagged_stems(piece: str, language: str) -> tuple[str, ...]:
    telling = (word for word in _written_words(piece) if not is_stop_word(word, language))
    return tuple(tag_of(language) + one for word in telling for one in stems_of(word, language))


def _written_words(text: str) -> list[str]:
    """The words in lower case, with their accents."""
    if not text.isascii():
        visible = (character for character in text if unicodedata.category(character) != "Cf")
        text = unicodedata.normalize("NFC", "".join(visible)).replace("İ", "i")
    return ["".join(run) for is_word, run in groupby(text.lower(), is_word_character) if is_word]


def _is_stemmable(word: str) -> bool:
    plain = not (word.startswith(TAG) or UNSPACED_RUN.search(word) or any(map(str.isnumeric, word)))
    return plain and 1 < len(word) <= LONGEST_WORD
