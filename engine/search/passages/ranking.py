"""Scores the passages of the pages that a search has found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from engine.index.passages import cut_passages
from engine.search.passages.confidence import confidence_of, support_of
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


def score_passages(
    pages: Sequence[tuple[LoadedPage, Hit]], words: WordWeights, closeness: Closeness
) -> list[RankedPassage]:
    """Score each passage of the pages. Those that match neither the query's words nor its meaning are left out."""
    support = _support(pages, words, closeness)
    return [passage for page, hit in pages for passage in _score_page(page, hit, words, closeness, support)]


def _support(pages: Sequence[tuple[LoadedPage, Hit]], words: WordWeights, closeness: Closeness) -> float:
    by_page = [[near for (page_id, _), near in closeness.items() if page_id == hit.id] for _, hit in pages]
    if not any(by_page):
        return 1
    coverage = fmean(share_held(f"{hit.title}\n{page.text.body}", _needles(page, words)) for page, hit in pages)
    return support_of(words, coverage, fmean(fmean(passages) for passages in by_page if passages))


def _score_page(
    page: LoadedPage, hit: Hit, words: WordWeights, closeness: Closeness, support: float
) -> Iterator[RankedPassage]:
    body, needles = page.text.body, _needles(page, words)
    for passage in cut_passages(body, page.text.outline, page.text.sections):
        text, heading = body[passage.start : passage.end], "".join(passage.headings[-1:])
        in_context = share_held("\n".join([hit.title, *passage.headings, text]), needles)
        coverage = in_context and (1 - _OWN_TEXT) * in_context + _OWN_TEXT * share_held(text, needles)
        if confidence := confidence_of(words, coverage, closeness.get((hit.id, passage.start))):
            gain = 1 + _OWN_HEADING * (share_held(heading, needles) if heading in text else 0)
            yield RankedPassage(page, text, confidence * support, confidence * gain * max(hit.relevance, 0.1))


def _needles(page: LoadedPage, words: WordWeights) -> dict[str, float]:
    return words.needles(page.document.second_language or page.document.language)
