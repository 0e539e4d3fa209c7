"""Stems: what the forms of a word have in common."""

import re
from functools import cache

from engine.text.languages import LANGUAGES, SCRIPT_LANGUAGES, Rewrites, Stem

# Begins the tokens that Orbweave makes up, such as those for symbols. It is a letter that no language uses.
TAG = "\ua66d"


_STEMS_KEPT = 200_000


class _Stems(dict[str, str]):
    """A cache of stems by word.

    Every word of every page is looked up here, and a plain dict takes half the time of `lru_cache`.
    """

    def __missing__(self, word: str) -> str:
        if len(self) > _STEMS_KEPT:
            self.clear()
        return self.setdefault(word, _stem_by_script(word))


stem = _Stems().__getitem__


def _stem_by_script(word: str) -> str:
    """The stem of a folded word: English for Latin letters, Russian for Cyrillic, and so on."""
    if word.isascii():
        return stem_in(word, "en")
    for code in SCRIPT_LANGUAGES:
        language = LANGUAGES[code]
        # A cluster's stemmers can be told to skip a tagged token, but its rewrites can't.
        skipped = word.startswith(TAG)
        word = _rewritten(word, language.rewrites + language.stem_rewrites) if skipped else stem_in(word, code)
    return word


def stem_in(word: str, code: str) -> str:
    """The stem of a lower-case word in one language."""
    language = LANGUAGES[code]
    return _rewritten(_stemmer(code)(_rewritten(word, language.rewrites)), language.stem_rewrites)


def _rewritten(word: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        word = re.sub(pattern, replacement, word)
    return word


@cache
def _stemmer(code: str) -> Stem:
    language = LANGUAGES[code]
    return language.stemmer(language.name) if language.stemmer else str
