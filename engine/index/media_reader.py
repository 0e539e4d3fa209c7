"""Reads the index of pages and the index of embedded media as one. Most queries need only the first."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

from engine.index.backend import Found, Reader, Scored, in_order
from engine.index.query import EMBEDDED, Boosted, Order, Query, Where

T = TypeVar("T")


class ReaderWithMedia:
    def __init__(self, pages: Reader, open_media: Callable[[], Reader | None]) -> None:
        self._pages, self._open_media = pages, open_media
        self._found_media = False

    def opened(self) -> object:
        return self._pages.opened()

    def is_empty(self) -> bool:
        return self._pages.is_empty()

    def languages(self) -> tuple[str, ...]:
        return self._pages.languages()

    def boosted_by(self, field: str | None) -> "ReaderWithMedia":
        return ReaderWithMedia(self._pages.boosted_by(field), lambda: self._media and self._media.boosted_by(field))

    def ahead(self, look_up: Callable[[], T]) -> AbstractContextManager[Callable[[], T]]:
        return self._pages.ahead(look_up)

    def top(self, query: Query, limit: int) -> dict[int, float]:
        scores = [pair for reader in self._readers(query) for pair in reader.top(query, limit).items()]
        return dict(sorted(scores, key=itemgetter(1), reverse=True)[:limit])

    def find(self, query: Query, limit: int, offset: int = 0, order: Order | None = None, fold: bool = True) -> Found:
        if len(readers := self._readers(query)) == 1:
            return self._pages.find(query, limit, offset, order, fold)
        pages, media = (reader.find(query, offset + limit, 0, order, fold) for reader in readers)
        self._found_media |= bool(media.hits)
        hits = in_order(pages.hits + media.hits, order)
        return Found(pages.total + media.total, hits[offset : offset + limit])

    def sample(self, query: Query, limit: int) -> list[Scored]:
        hits = [hit for reader in self._readers(query) for hit in reader.sample(query, limit)]
        return in_order(hits, None)[:limit]

    def originals(self, query: Query, limit: int) -> dict[int, int]:
        return dict(
            [pair for reader in self._readers(query) for pair in reader.originals(query, limit).items()][:limit]
        )

    def scores(self, queries: Sequence[Query], ids: Sequence[int]) -> list[dict[int, float]]:
        scores = self._pages.scores(queries, ids)
        if self._found_media and self._media:
            return [ours | theirs for ours, theirs in zip(scores, self._media.scores(queries, ids), strict=True)]
        return scores

    def facets(self, query: Query, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        each = [reader.facets(query, fields) for reader in self._readers(query)]
        if len(each) == 1:
            return each[0]
        return {field: dict(sum((Counter(counts[field]) for counts in each), Counter())) for field in fields}

    def pages_per_result(self, query: Query, results: Sequence[int]) -> dict[int, int]:
        readers = self._readers(query) if self._found_media else [self._pages]
        return sum((Counter(reader.pages_per_result(query, results)) for reader in readers), Counter())

    def counts(self, queries: Sequence[Query], within: Query) -> list[int]:
        """Count the matches of each query. Media are counted only for the queries that no page matches."""
        return self._pages_first(lambda reader, asked: reader.counts(asked, within), queries, within)

    def have_matches(self, queries: Sequence[Query], within: Query) -> list[bool]:
        if isinstance(within, Where) and EMBEDDED in within.required:
            return self._media.have_matches(queries, within) if self._media else [False] * len(queries)
        return self._pages_first(lambda reader, asked: reader.have_matches(asked, within), queries, within)

    def possible_words(self, words: Collection[str], within: Query) -> set[str]:
        return {word for reader in self._readers(within) for word in reader.possible_words(words, within)}

    def spelt_like(self, word: str, edits: int, within: Query) -> set[str]:
        return {other for reader in self._readers(within) for other in reader.spelt_like(word, edits, within)}

    def _pages_first(
        self, ask: Callable[[Reader, Sequence[Query]], list[T]], queries: Sequence[Query], within: Query
    ) -> list[T]:
        """Ask the pages about each query, and then the media about those that no page matches."""
        answers = ask(self._pages, queries)
        unmatched = [at for at, answer in enumerate(answers) if not (answer or _refuses_media(queries[at]))]
        for media in self._readers(within)[1:] if unmatched else ():
            for at, answer in zip(unmatched, ask(media, [queries[at] for at in unmatched]), strict=True):
                answers[at] = answer
        return answers

    @cached_property
    def _media(self) -> Reader | None:
        return self._open_media()

    def _readers(self, query: Query) -> list[Reader]:
        return [self._pages] if _refuses_media(query) or not self._media else [self._pages, self._media]


def _refuses_media(query: Query | None) -> bool:
    match query:
        case Where(required, refused, scored):
            return EMBEDDED in refused or any(map(_refuses_media, (*required, scored)))
        case Boosted(inner, _):
            return _refuses_media(inner)
        case _:
            return False
