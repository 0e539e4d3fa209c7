"""Finds a query's words in a text, in any of their forms."""

import re
from collections.abc import Iterator
from functools import lru_cache

from engine.search.results import Span
from engine.text.folding import Folded, fold
from engine.text.languages import LANGUAGES
from engine.text.names_and_numbers import before_umlaut, transcribed
from engine.text.stemming import stem
from engine.text.stop_words import ENGLISH_STOP_WORDS, without_stop_words
from engine.text.substrings import find
from engine.text.symbols import asked_symbols
from engine.text.tokens import MOST_TOKENS, SPACED_WORD, UNSPACED_RUN, spaced, words
from engine.text.word_forms import query_words, stems_of, tag_of, written_forms

SHORT = 4  # a needle of fewer bytes is found nearly everywhere


class InnerNeedle(str):
    """A needle that may also stand inside a word: after an attached article, or in a compound."""


class Marker:
    """Finds a query's words in pages of one language.

    A *needle* is a normalised string that every form of a word contains. A snippet is chosen by searching for needles,
    which is far cheaper than stemming a long page. `spans` then checks the few words that are shown.
    """

    def __init__(self, text: str, language: str | None = None) -> None:
        self._language, languages = language, (language,) if language else ()
        telling, written = without_stop_words(text, languages), written_forms(text)
        whole = list(dict.fromkeys(words(telling)))
        parts = [part for word in whole if not UNSPACED_RUN.match(word) for part in spaced(word).loose.split()]
        asked = [word for part in parts for word in query_words(written.get(part, part), languages)]
        self._tokens = {stem(spelling) for word in asked for spelling in word.spellings}
        self._inner = [part for word in asked for part in word.parts]
        # The needles for the words and the parts of identifiers. Chinese has none.
        self.parts = list(dict.fromkeys(_root(written.get(part, part), language) for part in parts))
        # A name's other spelling has only the letters before its umlaut in common with it.
        self._probes = {*self.parts, *filter(None, (before_umlaut(written.get(part, part)) for part in parts))}
        self.phrase = " ".join(fold(text).split())
        # What is marked just as it stands: C++, symbols, pairs of Chinese characters, and a phrase with its stop words.
        self._literals = [word for word in whole if word not in parts] + asked_symbols(text)
        if " " in self.phrase and (telling != text or ENGLISH_STOP_WORDS.intersection(self.phrase.split())):
            self._literals.append(self.phrase)
        # The longer needle comes first, as it is more specific.
        needles = dict.fromkeys([*UNSPACED_RUN.findall(self.phrase), *self._literals, *self.parts])
        self.needles = sorted(needles, key=lambda needle: -len(needle.encode()))[:MOST_TOKENS]

    def spans(self, text: str) -> list[Span]:
        """Where the words stand in a text. Neighbouring parts of an identifier are one span."""
        folded = Folded(text)
        literals = [(at, at + len(literal)) for literal in self._literals for at in places(folded.text, literal)]
        found = [(folded.original(start), folded.original(end)) for start, end in literals]
        for start, end in _words_containing(folded.text, self._probes):
            start, end = folded.original(start), folded.original(end)
            if self._is_asked(text[start:end]):
                found.append((start, end))
        merged: list[Span] = []
        for start, end in sorted(found):
            if merged and text[merged[-1][1] : start] in ("", "_", "."):
                merged[-1] = merged[-1][0], max(merged[-1][1], end)
            else:
                merged.append((start, end))
        return merged

    def _is_asked(self, word: str) -> bool:
        tokens = _tokens_of(word, self._language)
        return not self._tokens.isdisjoint(tokens) or any(part.is_inside(tokens[-1]) for part in self._inner)


marker = lru_cache(maxsize=200)(Marker)


def places(text: str, needle: str) -> Iterator[int]:
    """Where a needle begins a word of some folded text. One of a letter or two must be the whole word."""
    if (at := find(text, needle)) < 0:
        return
    # A version is found after its v.
    bounded = SPACED_WORD.match(needle) and not (isinstance(needle, InnerNeedle) or _is_version(needle))
    likely = _outside_words(needle) if bounded else None
    while at >= 0:
        inside = bounded and at and SPACED_WORD.match(text, at - 1, at)
        if not (inside or (bounded and len(needle) < 3 and SPACED_WORD.match(text, at + len(needle)))):
            yield at
        at = _search(likely, text, at + 1) if likely else find(text, needle, at + 1)


def holds(text: str, needle: str) -> bool:
    return next(places(text, needle), None) is not None


def _words_containing(text: str, needles: set[str]) -> set[Span]:
    found = set()
    for needle in needles:
        at = text.find(needle)
        while at >= 0:
            while at and SPACED_WORD.match(text, at - 1, at):
                at -= 1
            if word := SPACED_WORD.match(text, at):
                found.add(word.span())
            at = text.find(needle, word.end() if word else at + 1)
    return found


def _is_version(needle: str) -> bool:
    return needle[0].isdigit() and needle.count(".") > 1


def _search(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.start() if (match := pattern.search(text, start)) else -1


@lru_cache(maxsize=1000)
def _outside_words(needle: str) -> re.Pattern[str] | None:
    """A pattern that finds a short needle only at the start of a word, faster than a loop would.

    None for other needles.
    """
    if not (len(needle) < SHORT and needle.isascii() and needle.isalnum()):
        return None
    return re.compile(f"{needle}(?<![a-z]{needle})" + "(?![a-z])" * (len(needle) < 3))


@lru_cache(maxsize=50_000)
def _tokens_of(word: str, language: str | None) -> tuple[str, ...]:
    """All that the index may hold for a word of a page."""
    tagged = (tag_of(language) + one for one in stems_of(word.lower(), language)) if language else ()
    return stem(fold(word)), stem(fold(transcribed(word))), *tagged


def _root(word: str, language: str | None) -> str:
    """What all forms of a word contain, as "quer" for query and queries."""
    folded, stems = fold(word), stems_of(word, language)
    own = min(stems, key=len) if stems else fold(stem(folded)) or folded
    root = own
    while root not in folded and len(root) > 1:
        root = root[:-1]
    # The last letter of a stem often changes with the ending.
    if len(root) > 3 and (root[-1] in "eiy" or (len(root) > 4 and not root.isascii())):
        root = root[:-1]
    entry = LANGUAGES.get(language or "")
    is_inner = entry and len(root) >= 3 and (entry.has_prefixes or (entry.compounds and len(root) >= SHORT))
    return InnerNeedle(root) if is_inner else root
