"""The passage of a page that best shows why it matched."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from engine.index.document import IndexDocument
from engine.index.passages import headings_at
from engine.index.snippet_chunks import TextChunk, chunk_at, text_between
from engine.search.highlighting import SHORT, Marker, holds, marker, places
from engine.search.passage_choice import rank_passages
from engine.search.query_parser import parse, scored_text
from engine.search.results import Span
from engine.text.folding import Folded, fold
from engine.text.substrings import count
from engine.text.tokens import UNSPACED_RUN

LENGTH = 240  # in Latin letters; a Chinese character counts as two
LEAD = 60  # before the word that was found
MOST_WORDS = 0.8  # the share of a query's weight at which a passage counts as holding most of its words

_PLACES_TRIED = 6  # of the most telling word that the page holds, and half as many of the rarest other
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_SENTENCE_END = re.compile(r"\n|[.!?;:] |[。！？；]")

# The longest pages hold the words of most queries, so the same chunks are folded again and again.
_folded_chunk = lru_cache(maxsize=200)(Folded)


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    fragment: str | None = None  # of the section that it is from
    headings: tuple[str, ...] = ()  # that it stands under


class _Reading(NamedTuple):
    start: int  # of a chunk
    folded: Folded
    held: list[str]  # the needles that stand in it


class _ChunkScan:
    """Looks for needles in a chunk. It reads the chunk at most once, and looks for each needle only once."""

    __slots__ = ("_folded", "_held", "chunk")

    def __init__(self, chunk: TextChunk) -> None:
        self.chunk = chunk
        self._folded: Folded | None = None
        self._held: dict[str, bool] = {}

    def folded(self) -> Folded:
        self._folded = self._folded or _folded_chunk(self.chunk.read())
        return self._folded

    def holds(self, needle: str) -> bool:
        if needle not in self._held:
            self._held[needle] = holds(self.folded().text, needle)
        return self._held[needle]


class _Place(NamedTuple):
    start: int  # of a chunk, in the page's text
    text: str  # the chunk
    at: int  # in the chunk


@lru_cache(maxsize=200)
def query_marker(query: str, language: str | None = None) -> Marker:
    """Finds the words of a query in a text, and leaves out its operators."""
    return marker(scored_text(parse(query)), language)


def in_reading_order(text: str) -> str:
    """Remove Unicode's direction controls, with which a page could reverse its own text and the text after it."""
    return _DIRECTION_CONTROLS.sub("", text)


def snippet(page: IndexDocument, chunks: Sequence[TextChunk], words: Marker) -> Snippet:
    if page.nosnippet:
        return Snippet("", [])
    return _snippet_at(page, _named_section(page, chunks, words) or _best_place(page, chunks, words), words)


def passage_snippet(page: IndexDocument, chunks: Sequence[TextChunk], words: Marker, meant: Span | None) -> Snippet:
    """A snippet from the passage that answers a question. `meant` is the one that is nearest in meaning, if any."""
    if page.nosnippet or not (span := _answering_passage(page, chunks, words, meant)):
        return snippet(page, chunks, words)
    return snippet_within(page, chunks, words, span, LENGTH)  # the next passage completes a short snippet


def snippet_within(
    page: IndexDocument, chunks: Sequence[TextChunk], words: Marker, passage: Span, overrun: int = 0
) -> Snippet:
    """The part of a passage that shows most of the words. It may run `overrun` characters past the passage's end."""
    start, stop = passage
    folded = Folded(text_between(chunks, start, stop))
    opening = max((offset for offset, _, _ in page.outline if start <= offset < stop), default=start) - start
    found = (folded.original(at) for needle in words.needles for at in islice(places(folded.text, needle), 2))

    def words_shown(at: int) -> int:
        return sum(map(fold(folded.source[at : at + LENGTH - LEAD]).__contains__, words.needles))

    at = max([opening, *sorted(at for at in found if at > opening)], key=words_shown)
    return _snippet_at(
        page, _Place(start + opening, text_between(chunks, start + opening, stop + overrun), at - opening), words
    )


def _answering_passage(
    page: IndexDocument, chunks: Sequence[TextChunk], words: Marker, meant: Span | None
) -> Span | None:
    """The passage that is nearest in meaning, unless it has few of the words and another has most of them."""
    if meant and 2 * sum(map(fold(text_between(chunks, *meant)).__contains__, words.needles)) >= len(words.needles):
        return meant
    for passage, score in rank_passages(page, text_between(chunks), words)[:1]:
        if not meant or score >= MOST_WORDS:
            return passage.start, passage.end
    return meant


def _snippet_at(page: IndexDocument, found: _Place | None, words: Marker) -> Snippet:
    if not found:
        text = _side_excerpt(page, words) or _excerpt(page.description or page.body.removeprefix(page.title + "\n"), 0)
        return Snippet(text, words.spans(text))
    text, (start, fragment) = _excerpt(found.text, found.at), _section(page, found.start + found.at)
    headings = headings_at(page.outline, found.start + found.at)
    return Snippet(text, words.spans(text), fragment if start else None, headings)


def _side_excerpt(page: IndexDocument, words: Marker) -> str:
    """Text from a menu, an aside or a hidden part, if it holds a query word that the title and description lack."""
    if not page.side_text:
        return ""
    side, named = Folded(page.side_text), fold(f"{page.title}\n{page.description}")
    needles = (needle for needle in words.needles if not holds(named, needle))
    at = next((at for needle in needles for at in places(side.text, needle)), None)
    return "" if at is None else _excerpt(page.side_text, side.original(at))


def _named_section(page: IndexDocument, chunks: Sequence[TextChunk], words: Marker) -> _Place | None:
    """The section whose fragment is the query word, such as #os.path.join.

    It defines the word, and others only mention it.
    """
    if not words.parts or _is_subject(page, words):
        return None
    names = _as_name("\n".join(map(itemgetter(1), page.sections)))
    found = islice(places(names, _as_name(words.needles[0])), 4 * _PLACES_TRIED)
    named = (page.sections[names.count("\n", 0, at)] for at in found)
    fitting = [section for section in named if all(part in section[1].lower() for part in words.parts)]
    if not fitting:
        return None
    start = min(fitting, key=lambda section: len(section[1]))[0]
    chunk = chunk_at(chunks, start)
    text, start = chunk.read(), start - chunk.start
    opening = Folded(text[start : start + LENGTH])
    at = next((at for needle in words.needles[:2] for at in places(opening.text, needle)), None)
    return None if at is None else _Place(chunk.start, text, start + opening.original(at))


def _is_subject(page: IndexDocument, words: Marker) -> bool:
    """Whether the title has all the words. The whole page is then about them, and no section is preferred."""
    return all(map(fold(page.title).__contains__, words.parts or words.needles))


def _as_name(text: str) -> str:
    return text.lower().replace("-", "_")


def _best_place(page: IndexDocument, chunks: Sequence[TextChunk], words: Marker) -> _Place | None:
    if not (best := _best_chunk(chunks, words)):
        return None
    start, folded, (telling, *others) = best
    text = folded.text
    apart = [needle for needle in others if needle not in telling]
    rarest = [min(apart, key=partial(count, text))] if len(apart) > 1 else apart
    candidates = [*islice(places(text, telling), _PLACES_TRIED)]
    candidates += (at for needle in rarest for at in islice(places(text, needle), _PLACES_TRIED // 2))
    if " " in words.phrase and set(words.parts) <= {telling, *others}:
        candidates += islice(places(text, words.phrase), 2)

    prefers_sections = not _is_subject(page, words)

    def merit(at: int) -> float:
        window = text[max(at - LEAD, 0) : at + LENGTH // 2]
        place = start + folded.original(at)
        opens_section = prefers_sections and 0 < _section(page, place)[0] > place - LEAD
        prose = text.find("\n", at, at + 30) < 0
        found = sum(map(window.__contains__, words.needles)) + (words.phrase in window)
        return found + 0.8 * opens_section + 0.3 * prose

    return _Place(start, folded.source, folded.original(max(candidates, key=merit)))


def _best_chunk(chunks: Sequence[TextChunk], words: Marker) -> _Reading | None:
    """The first chunk with the most specific query word, or a later chunk with a word that it lacks, if that has more
    words.
    """
    scans = list(map(_ChunkScan, chunks))
    if not (first := _first_with(words.needles, scans, words)):
        return None
    lesser = words.needles[words.needles.index(first.held[0]) :]
    lacking = [needle for needle in lesser if needle not in first.held and len(needle.encode()) >= SHORT]
    if not lacking or first.start == chunks[-1].start:
        return first
    rival = _first_with(lacking, [scan for scan in scans if scan.chunk.start > first.start], words)
    return rival if rival and len(rival.held) > len(first.held) else first


def _first_with(needles: list[str], scans: Sequence[_ChunkScan], words: Marker) -> _Reading | None:
    """The first chunk with the earliest of these needles that any of them holds."""
    for needle in needles:
        for scan in scans:
            if scan.chunk.may_introduce(needle) and scan.holds(needle):
                return _Reading(scan.chunk.start, scan.folded(), list(filter(scan.holds, words.needles)))
    return None


def _section(page: IndexDocument, place: int) -> tuple[int, str]:
    after = bisect_right(page.sections, place, key=itemgetter(0))
    return page.sections[after - 1] if after else (0, "")


def _excerpt(text: str, place: int) -> str:
    """Some text around a place, from the start of its sentence where that is near."""
    dense = len(UNSPACED_RUN.sub("", text[place : place + 40])) < len(text[place : place + 40]) / 2
    lead, length = (LEAD // 2, LENGTH // 2) if dense else (LEAD, LENGTH)
    # Near the end of the text, there is room for more of what comes before.
    room = len(text) - place < length // 3
    start, opening = max(len(text) - length if room else place - lead, 0), ""
    breaks = list(_SENTENCE_END.finditer(text, start, place))
    if breaks and (start or not room):
        start = breaks[0 if room else -1].end()
    elif start:
        start, opening = text.find(" ", start, place) + 1 or start, "…"
    end, closing = start + length, ""
    if end < len(text):
        space = max(text.rfind(" ", end - 20, end), text.rfind("\n", end - 20, end))
        end, closing = space if space > 0 else end, "…"
    return opening + " ".join(in_reading_order(text[start:end]).split()) + closing
