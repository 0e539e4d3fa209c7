"""Stems: what the forms of a word have in common."""

import re
from functools import cache, lru_cache

from engine.text.languages import LANGUAGES, SCRIPT_LANGUAGES, Stem

# Begins the tokens that Orbweave makes up, such as those for symbols. It is a letter that no language uses.
TAG = "\ua66d"


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """The stem of a folded word by its script: English for Latin letters, Russian for Cyrillic, and so on."""
    for code in SCRIPT_LANGUAGES:
        # A cluster's stemmers can be told to skip a tagged token, and its rewrites can't.
        word = _rewritten(word, code) if word.startswith(TAG) else stem_in(word, code)
    return word


def stem_in(word: str, code: str) -> str:
    """The stem of a lower-case word in one language."""
    return _stemmer(code)(_rewritten(word, code))


def _rewritten(word: str, code: str) -> str:
    if not (word.isascii() and code in SCRIPT_LANGUAGES):
        for pattern, replacement in LANGUAGES[code].rewrites:
            word = re.sub(pattern, replacement, word)
    return word


@cache
def _stemmer(code: str) -> Stem:
    language = LANGUAGES[code]
    return language.stemmer(language.name) if language.stemmer else str
