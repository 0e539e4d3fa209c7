"""Which passages of a page match a query best, judged by its words."""

import math
import threading
from bisect import bisect_right
from collections import defaultdict
from itertools import islice

from cachetools import LRUCache, cached

from engine.index.document import IndexDocument
from engine.index.passages import Passage, cut_passages
from engine.search.highlighting import Marker, places
from engine.text.folding import Folded, fold

_LONG_PAGE = 50_000  # characters
_CACHED_PASSAGES = 30_000
_PLACES_READ = 200  # of each word
_IN_HEADING = 0.5  # what a word adds by standing in the passage's heading, as a share of its own weight
_WHOLE_HEADING = 1.0  # what a heading adds by being the whole question, as a share of all the words' weights


def rank_passages(page: IndexDocument, body: str, words: Marker) -> list[tuple[Passage, float]]:
    cut = _cut_long_page if len(body) >= _LONG_PAGE else _cut
    return rank(cut(page, body)[1], body, words)


def _cut(page: IndexDocument, body: str) -> tuple[IndexDocument, list[Passage]]:
    return page, list(cut_passages(body, page.outline, page.sections))


# Long pages are hits for many queries, and a reader gives the same object each time. An entry holds on to its page, so
# that no other page can get that id.
_cut_long_page = cached(
    LRUCache(_CACHED_PASSAGES, lambda entry: len(entry[1])), lambda page, _: id(page), threading.Lock()
)(_cut)


def rank(passages: list[Passage], body: str, words: Marker) -> list[tuple[Passage, float]]:
    """The passages that hold any of the words, the best first. A score of 1 means that one holds them all.

    A word counts for more when fewer of the page's passages hold it.
    """
    starts, folded = [passage.start for passage in passages], Folded(body)
    scores: dict[int, float] = defaultdict(float)
    total = 0.0
    for needle in words.needles:
        found = map(folded.original, islice(places(folded.text, needle), _PLACES_READ))
        holders = {bisect_right(starts, offset) - 1 for offset in found}
        total += (weight := math.log(2 + len(passages) / max(len(holders), 1)))
        for at in holders:
            scores[at] += weight * (1 + _IN_HEADING * (needle in _opening_heading(passages[at], body)))
    for at in scores:
        if all(needle in _opening_heading(passages[at], body) for needle in words.needles):
            scores[at] += _WHOLE_HEADING * total
    return [(passages[at], scores[at] / total) for at in sorted(scores, key=lambda at: (-scores[at], at))]


def _opening_heading(passage: Passage, body: str) -> str:
    """The passage's own heading, folded. A later passage of the same section has none."""
    heading = passage.headings[-1] if passage.headings else ""
    return fold(heading) if body.find(heading, passage.start, passage.end) >= 0 else ""
