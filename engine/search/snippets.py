"""The passage of a page that best shows why it matched."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from engine.index.document import IndexDocument
from engine.index.text_chunks import Stretch
from engine.search.highlighting import SHORT, Marker, holds, marker, places
from engine.search.query_parser import parse, scored_text
from engine.search.results import Span
from engine.text.folding import Folded
from engine.text.tokens import UNSPACED_RUN

LENGTH = 240  # in Latin letters; a Chinese character counts as two
LEAD = 60  # before the word that was found

_PLACES_TRIED = 6  # of the most telling word that the page holds, and half as many of the rarest other
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_SENTENCE_END = re.compile(r"\n|[.!?;:] |[。！？；]")


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    fragment: str | None = None  # of the section that it is from


class _Reading(NamedTuple):
    start: int  # of a stretch
    folded: Folded
    held: list[str]  # the needles that stand in it


class _Place(NamedTuple):
    start: int  # of a stretch, in the page's text
    text: str  # the stretch
    at: int  # in the stretch


def highlights(text: str, query: str) -> list[Span]:
    """Where a query's words stand in a text."""
    return _marker_of(query).spans(text)


@lru_cache(maxsize=200)
def _marker_of(query: str) -> Marker:
    return marker(scored_text(parse(query)))


def in_reading_order(text: str) -> str:
    """Without the controls with which a page could turn round its own text, and whatever is shown after it."""
    return _DIRECTION_CONTROLS.sub("", text)


def snippet(page: IndexDocument, stretches: Sequence[Stretch], words: Marker) -> Snippet:
    if page.nosnippet:
        return Snippet("", [])
    found = _named_section(page, stretches, words) or _best_place(page, stretches, words)
    if not found:
        text = _passage(page.description or page.body.removeprefix(page.title + "\n"), 0)
        return Snippet(text, words.spans(text))
    text, (start, fragment) = _passage(found.text, found.at), _section(page, found.start + found.at)
    return Snippet(text, words.spans(text), fragment if start > LENGTH else None)


def _named_section(page: IndexDocument, stretches: Sequence[Stretch], words: Marker) -> _Place | None:
    """A section such as #os.path.join or #max-wal-size defines the word, where others only mention it."""
    title = page.title.lower()
    if all(part in title for part in words.parts):
        return None  # the whole page is about them
    names = _as_name("\n".join(map(itemgetter(1), page.sections)))
    found = islice(places(names, _as_name(words.needles[0])), 4 * _PLACES_TRIED)
    named = (page.sections[names.count("\n", 0, at)] for at in found)
    fitting = [section for section in named if all(part in section[1].lower() for part in words.parts)]
    if not fitting:
        return None
    start = min(fitting, key=lambda section: len(section[1]))[0]
    stretch = stretches[bisect_right(stretches, start, key=itemgetter(0)) - 1]
    text, start = stretch.read(), start - stretch.start
    opening = Folded(text[start : start + LENGTH])
    at = next((at for needle in words.needles[:2] for at in places(opening.text, needle)), None)
    return None if at is None else _Place(stretch.start, text, start + opening.original(at))


def _as_name(text: str) -> str:
    return text.lower().replace("-", "_")


def _best_place(page: IndexDocument, stretches: Sequence[Stretch], words: Marker) -> _Place | None:
    if not (best := _best_stretch(stretches, words)):
        return None
    start, folded, (telling, *others) = best
    text = folded.text
    apart = [needle for needle in others if needle not in telling]
    rarest = [min(apart, key=text.count)] if len(apart) > 1 else apart
    candidates = [*islice(places(text, telling), _PLACES_TRIED)]
    candidates += (at for needle in rarest for at in islice(places(text, needle), _PLACES_TRIED // 2))
    if " " in words.phrase and set(words.parts) <= {telling, *others}:
        candidates += islice(places(text, words.phrase), 2)

    def merit(at: int) -> float:
        window = text[max(at - LEAD, 0) : at + LENGTH // 2]
        place = start + folded.original(at)
        opens_section = 0 < _section(page, place)[0] > place - LEAD
        prose = text.find("\n", at, at + 30) < 0
        found = sum(map(window.__contains__, words.needles)) + (words.phrase in window)
        return found + 0.8 * opens_section + 0.3 * prose

    return _Place(start, folded.source, folded.original(max(candidates, key=merit)))


def _best_stretch(stretches: Sequence[Stretch], words: Marker) -> _Reading | None:
    """The first with the most telling word, unless the one that brings in a word that it lacks holds more of them."""
    if not (first := _first_with(words.needles, stretches, words)):
        return None
    lesser = words.needles[words.needles.index(first.held[0]) :]
    lacking = [needle for needle in lesser if needle not in first.held and len(needle.encode()) >= SHORT]
    if not lacking or first.start == stretches[-1].start:
        return first
    rival = _first_with(lacking, [stretch for stretch in stretches if stretch.start > first.start], words)
    return rival if rival and len(rival.held) > len(first.held) else first


def _first_with(needles: list[str], stretches: Sequence[Stretch], words: Marker) -> _Reading | None:
    """The first stretch with the earliest of these needles that any of them holds."""
    read: dict[int, Folded] = {}
    for needle in needles:
        for stretch in (stretch for stretch in stretches if stretch.may_introduce(needle)):
            folded = read[stretch.start] = read.get(stretch.start) or Folded(stretch.read())
            if holds(folded.text, needle):
                held = [other for other in words.needles if holds(folded.text, other)]
                return _Reading(stretch.start, folded, held)
    return None


def _section(page: IndexDocument, place: int) -> tuple[int, str]:
    after = bisect_right(page.sections, place, key=itemgetter(0))
    return page.sections[after - 1] if after else (0, "")


def _passage(text: str, place: int) -> str:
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
