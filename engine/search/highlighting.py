"""Where a query's words stand in a text. They are found by string search, which is cheap."""

import re
from collections.abc import Iterator
from functools import lru_cache

from engine.search.results import Span
from engine.text.folding import Folded, fold
from engine.text.stop_words import ENGLISH_STOP_WORDS
from engine.text.tokens import MOST_TOKENS, UNSPACED, UNSPACED_RUN, spaced, stems, words

SHORT = 4  # a needle of fewer bytes is found nearly everywhere

_LETTERS = re.compile(rf"[^\W_{UNSPACED}]+").match


class Marker:
    def __init__(self, text: str) -> None:
        whole = list(dict.fromkeys(words(text)))
        parts = [part for word in whole if not UNSPACED_RUN.match(word) for part in spaced(word).loose.split()]
        self._stems = set(stems(" ".join(parts)))
        # How the words and the parts of identifiers begin. Chinese has none.
        self.parts = list(dict.fromkeys(map(_root, parts)))
        self.phrase = " ".join(fold(text).split())
        # What is marked just as it stands: C++, pairs of Chinese characters, and a phrase with its stop words.
        self._literals = [word for word in whole if word not in parts]
        if " " in self.phrase and ENGLISH_STOP_WORDS.intersection(self.phrase.split()):
            self._literals.append(self.phrase)
        # All that is worth looking for in folded text. The longer comes first, as it is the more telling.
        needles = dict.fromkeys([*UNSPACED_RUN.findall(self.phrase), *self._literals, *self.parts])
        self.needles = sorted(needles, key=lambda needle: -len(needle.encode()))[:MOST_TOKENS]

    def spans(self, text: str) -> list[Span]:
        folded = Folded(text)
        found = [(at, at + len(literal)) for literal in self._literals for at in places(folded.text, literal)]
        for root in filter(folded.text.__contains__, self.parts):
            begun = (_LETTERS(folded.text, at) for at in places(folded.text, root))
            found += [word.span() for word in begun if word and _stem(word[0]) in self._stems]
        merged: list[Span] = []
        for start, end in sorted(found):
            if merged and folded.text[merged[-1][1] : start] in ("", "_", "."):
                merged[-1] = merged[-1][0], max(merged[-1][1], end)
            else:
                merged.append((start, end))
        return [(folded.original(start), folded.original(end)) for start, end in merged]


marker = lru_cache(maxsize=200)(Marker)


def places(text: str, needle: str) -> Iterator[int]:
    """Where the needle begins a word. One of a letter or two must be the whole word."""
    if (at := text.find(needle)) < 0:
        return
    bounded, likely = _LETTERS(needle), _outside_words(needle)
    while at >= 0:
        inside = bounded and at and _LETTERS(text, at - 1, at)
        if not (inside or (bounded and len(needle) < 3 and _LETTERS(text, at + len(needle)))):
            yield at
        at = _search(likely, text, at + 1) if likely else text.find(needle, at + 1)


def _search(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.start() if (match := pattern.search(text, start)) else -1


def holds(text: str, needle: str) -> bool:
    return next(places(text, needle), None) is not None


@lru_cache(maxsize=1000)
def _outside_words(needle: str) -> re.Pattern[str] | None:
    """A short needle stands inside many words, which a pattern passes over faster than a loop."""
    if not (len(needle) < SHORT and needle.isascii() and needle.isalnum()):
        return None
    return re.compile(f"{needle}(?<![a-z]{needle})" + "(?![a-z])" * (len(needle) < 3))


@lru_cache(maxsize=5000)
def _stem(word: str) -> str:
    return "".join(stems(word))


def _root(word: str) -> str:
    """What all forms of a word begin with, as "quer" for query and queries."""
    root = _stem(word) or word
    while not word.startswith(root):
        root = root[:-1]
    return root[:-1] if len(root) > 3 and root[-1] in "eiy" else root
