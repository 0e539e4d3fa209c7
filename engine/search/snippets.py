"""The passage of a page that best shows why it matched. Words are found by string search, which is cheap."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from engine.index.document import IndexDocument
from engine.search.results import Span
from engine.text.folding import Folded
from engine.text.language import parse, scored_text
from engine.text.tokens import STOP_WORDS, UNSPACED, UNSPACED_RUN, spaced, stems, words

LENGTH = 240  # in Latin letters; a Chinese character counts as two
LEAD = 60  # before the first word found

_PLACES_PER_WORD = 12
_LETTER = rf"[^\W_{UNSPACED}]"
_IS_LETTER = re.compile(_LETTER).match
_SENTENCE_END = re.compile(r"\n|[.!?;:] |[。！？；]")


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    fragment: str | None  # of the section that it is from


class Marker:
    """Finds a query's words in text."""

    def __init__(self, text: str) -> None:
        self._whole = list(dict.fromkeys(words(text)))
        parts = [part for word in self._whole if not UNSPACED_RUN.match(word) for part in spaced(word).loose.split()]
        self._stems = set(stems(" ".join(parts)))
        # What all forms of a word begin with, as "quer" for query and queries.
        roots = [_root(part) for part in parts]
        unspaced = [word for word in self._whole if UNSPACED_RUN.match(word)]
        self._needles = list(dict.fromkeys([*self._whole, *roots]))[:12]
        self._phrase = " ".join(Folded(text).text.split())
        marked = [re.escape(word) for word in self._whole if word.strip(".+#") != word]
        forms = [*marked, f"(?:{'|'.join(map(re.escape, roots))}){_LETTER}*" if roots else "(?!)"]
        self._spaced = re.compile(f"(?<!{_LETTER})(?:{'|'.join(forms)})")
        self._unspaced = unspaced

    def spans(self, text: str) -> list[Span]:
        folded = Folded(text)
        found = [match.span() for match in self._spaced.finditer(folded.text) if self._is_form(match[0])]
        found += [(at, at + len(word)) for word in self._unspaced for at in _places(folded.text, word)]
        if STOP_WORDS.intersection(self._phrase.split()):
            found += [(at, at + len(self._phrase)) for at in _places(folded.text, self._phrase) if " " in self._phrase]
        merged: list[Span] = []
        for start, end in sorted(found):
            if merged and folded.text[merged[-1][1] : start] in ("", "_", "."):
                merged[-1] = merged[-1][0], max(merged[-1][1], end)
            else:
                merged.append((start, end))
        return [(folded.original(start), folded.original(end)) for start, end in merged]

    def snippet(self, page: IndexDocument) -> Snippet:
        if page.nosnippet:
            return Snippet("", [], None)
        place = self._best_place(page) if self._needles else None
        if place is None:
            text = _passage(page.description or page.body.removeprefix(page.title + "\n"), 0)
            return Snippet(text, self.spans(text), None)
        text = _passage(page.body, place)
        section = _section(page, place)
        return Snippet(text, self.spans(text), section[1] if section and section[0] > LENGTH else None)

    def _is_form(self, word: str) -> bool:
        return word in self._whole or not self._stems.isdisjoint(stems(word))

    def _best_place(self, page: IndexDocument) -> int | None:
        folded = Folded(page.body)
        text = folded.text
        places = {needle: list(islice(_places(text, needle), _PLACES_PER_WORD)) for needle in self._needles}
        # A word that the page uses less says more about a passage.
        worth = {needle: 1 + 1 / len(found) for needle, found in places.items() if found}
        candidates = {at for needle in sorted(worth, key=lambda needle: -worth[needle])[:3] for at in places[needle]}
        if len(worth) > 1:
            candidates.update(islice(_places(text, self._phrase), _PLACES_PER_WORD))

        def merit(at: int) -> float:
            window = text[max(at - LEAD, 0) : at + LENGTH // 2]
            section = _section(page, place := folded.original(at))
            opens_section = section is not None and 0 < section[0] > place - LEAD
            prose = text.find("\n", at, at + 30) < 0
            found = sum(value for needle, value in worth.items() if needle in window)
            return found + (self._phrase in window) + 0.8 * opens_section + 0.3 * prose

        return folded.original(max(sorted(candidates), key=merit)) if candidates else None


@lru_cache(maxsize=200)
def marker(text: str) -> Marker:
    return Marker(text)


def highlights(text: str, query: str) -> list[Span]:
    """Where a query's words stand in a text."""
    return _marker_of_query(query).spans(text)


@lru_cache(maxsize=200)
def _marker_of_query(query: str) -> Marker:
    return marker(scored_text(parse(query)))


def _root(word: str) -> str:
    root = "".join(stems(word)) or word
    while not word.startswith(root):
        root = root[:-1]
    return root[:-1] if len(root) > 3 and root[-1] in "eiy" else root


def _places(text: str, needle: str) -> Iterator[int]:
    """Where the needle begins a word. One of a letter or two must be the whole word."""
    spaced_script, short = _IS_LETTER(needle), len(needle) < 3
    at = text.find(needle)
    while at >= 0:
        if not (
            spaced_script and ((at and _IS_LETTER(text, at - 1)) or (short and _IS_LETTER(text, at + len(needle))))
        ):
            yield at
        at = text.find(needle, at + 1)


def _section(page: IndexDocument, place: int) -> tuple[int, str] | None:
    after = bisect_right(page.sections, place, key=lambda section: section[0])
    return page.sections[after - 1] if after else None


def _passage(text: str, place: int) -> str:
    """Some text around a place, from the start of its sentence where that is near."""
    dense = len(UNSPACED_RUN.sub("", text[place : place + 40])) < len(text[place : place + 40]) / 2
    lead, length = (LEAD // 2, LENGTH // 2) if dense else (LEAD, LENGTH)
    start, opening = max(place - lead, 0), ""
    if breaks := list(_SENTENCE_END.finditer(text, start, place)):
        start = breaks[-1].end()
    elif start:
        start, opening = text.find(" ", start, place) + 1 or start, "…"
    end, closing = start + length, ""
    if end < len(text):
        space = max(text.rfind(" ", end - 20, end), text.rfind("\n", end - 20, end))
        end, closing = space if space > 0 else end, "…"
    return opening + " ".join(text[start:end].split()) + closing
