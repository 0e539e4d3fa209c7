"""Words that say little about what a searcher wants."""

import re
from collections.abc import Sequence
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from engine.text.languages import LANGUAGES

# They never decide alone whether a page matches, unless the query has no other words.
ENGLISH_STOP_WORDS = frozenset(
    "a an and are as at be by do does for from how i in into is it of on or that the this to was what with".split()  # noqa: SIM905
)
ELISION = "(?<![^ (\"])(?:{})['’](?=[a-z])".format(
    "|".join(sorted({word for language in LANGUAGES.values() for word in language.elisions}))
)

_QUESTION_WORDS = frozenset(
    "am been can could did had has have i'm its me my should their there they we were what's when where which who "  # noqa: SIM905
    "why will would you your".split()
)
_CHINESE_QUESTION_WORDS = re.compile(
    "[请請][问問]|如何|怎[么麼][样樣办辦]?|怎[样樣]|[为為]什[么麼]|是?什[么麼]是?|哪[里裡些个個]|是否|能否|我[想要]|[吗嗎呢]"
    "|可以|能不能|一[个個]|(?<!目)的|把(?![手握])"
)
_ELIDED = re.compile(ELISION.replace("[a-z]", r"[^\W\d]"), re.IGNORECASE)
_PUNCTUATION = ",;:?!¿¡。，？"

# What `content_words` drops of English and Chinese, as a pattern for a cluster's analyzers.
NOT_CONTENT = r"(?<!\S)[{0}]*(?:{1})[{0}]*(?!\S)|{2}".format(
    _PUNCTUATION, "|".join(sorted(ENGLISH_STOP_WORDS | _QUESTION_WORDS)), _CHINESE_QUESTION_WORDS.pattern
)


def content_words(query: str, languages: Sequence[str] = ()) -> str:
    """The query without its stop words and question words, or all of it if it has no other words."""
    telling = _CHINESE_QUESTION_WORDS.sub(" ", without_stop_words(query, languages)).split()
    kept = [word for word in telling if _bare(word) not in ENGLISH_STOP_WORDS and _bare(word) not in _QUESTION_WORDS]
    return " ".join(kept) if any(map(_bare, kept)) else query


def without_stop_words(query: str, languages: Sequence[str]) -> str:
    """The query without elided articles, and without the stop words of languages other than English.

    `languages` are those of the index, the commonest first. The list of that one always applies. Another list applies
    if the query shows that it is in that language, by its script or by two words of the list.
    """
    words = _ELIDED.sub("", query).split()
    bare = set(map(_bare, words))
    dropped: set[str] = set()
    for code in languages:
        stop_words = {word for word in bare if is_stop_word(word, code)}
        # One language's stop word is another's noun, as "car" is in French and English.
        if code == languages[0] or len(stop_words - ENGLISH_STOP_WORDS) > 1 or _has_own_script(code):
            dropped |= stop_words
    return " ".join(word for word in words if _bare(word) not in dropped) or query


def is_english(query: str) -> bool:
    """Whether nothing in a query, neither its letters nor its stop words, points to another language."""
    if any(character.isalpha() and not character.isascii() for character in query):
        return False
    bare = set(map(_bare, query.split()))
    english = len(bare & (ENGLISH_STOP_WORDS | _QUESTION_WORDS))
    # One such word may be an English noun, as "car" is.
    return all(sum(is_stop_word(word, code) for word in bare) <= max(english, 1) for code in LANGUAGES)


def is_stop_word(word: str, code: str | None) -> bool:
    """Whether a lower-case word is on the list of this language. English has its own, above."""
    # An analyzer can't be used by two threads at once, but this call holds the interpreter's lock.
    return bool(word) and code in LANGUAGES and LANGUAGES[code].stop_list and not _stop_filter(code).analyze(word)


def _has_own_script(code: str) -> bool:
    return code in LANGUAGES and LANGUAGES[code].stems_its_script


def _bare(word: str) -> str:
    return word.strip(_PUNCTUATION).lower()


@cache
def _stop_filter(code: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stopword(LANGUAGES[code].name)).build()
