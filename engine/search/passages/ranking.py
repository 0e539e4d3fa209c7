"""Scores the passages of the pages that a search has found."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.index.passages import cut_passages
from engine.search.passages.confidence import confidence_of
from engine.search.results import Hit
from engine.search.retrievers.interface import Closeness
from engine.search.word_weights import WordWeights, share_held
from engine.signals.templates.page_loader import LoadedPage

_OWN_TEXT = 0.3  # of a word's share, what only the passage's own text earns; its title and headings can give the rest
_OWN_HEADING = 0.25  # what a passage gains in rank if its own heading holds the whole query


@dataclass(frozen=True, slots=True)
class RankedPassage:
    page: LoadedPage
    text: str
    confidence: float  # from 1 up, it is taken to answer the query, whatever the site and the embedding model
    score: float


def rank_page_passages(page: LoadedPage, hit: Hit, words: WordWeights, closeness: Closeness) -> Iterator[RankedPassage]:
    """Score each passage of a page. Those that match neither the query's words nor its meaning are left out."""
    body, needles = page.text.body, words.needles(page.document.second_language or page.document.language)
    for passage in cut_passages(body, page.text.outline, page.text.sections):
        text, heading = body[passage.start : passage.end], "".join(passage.headings[-1:])
        in_context = share_held("\n".join([hit.title, *passage.headings, text]), needles)
        coverage = in_context and (1 - _OWN_TEXT) * in_context + _OWN_TEXT * share_held(text, needles)
        if confidence := confidence_of(words, coverage, closeness.get((hit.id, passage.start))):
            gain = 1 + _OWN_HEADING * (share_held(heading, needles) if heading in text else 0)
            yield RankedPassage(page, text, confidence, confidence * gain * max(hit.relevance, 0.1))
