"""Searches of one commit of the embedded index."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache, partial
from string import ascii_lowercase
from typing import Any, TypeVar

from tantivy import DocAddress, Searcher
from tantivy import Order as Direction
from tantivy import Query as Native

from engine.compression import Damaged
from engine.errors import BrokenIndex
from engine.index.backend import Found, Scored
from engine.index.embedded.compiler import NOTHING, TantivyCompiler, narrowed, scaled
from engine.index.embedded.facet_counts import count_results
from engine.index.embedded.schema import SCHEMA, band_field, band_scale, decode, order_field
from engine.index.embedded.vocabulary import Vocabulary
from engine.index.fields.sort_fields import BOOST, BOOST_FIELDS
from engine.index.page_cache import PageCache, StoredPage
from engine.index.query import COPY, Is, Order, Query, Where

T = TypeVar("T")
Hits = list[tuple[Any, DocAddress]]  # each with its score, or the value that it is ordered by

_BODY, _TITLE = "body.exact", "title.exact"


class EmbeddedReader:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._vocabulary = Vocabulary(searcher)
        compiler = TantivyCompiler(self._vocabulary)
        self._native, self._ways = compiler.native, compiler.ways
        self._boost: str | None = BOOST
        self._bands = {name: _bands(searcher, name) for name in BOOST_FIELDS}
        self._copies = searcher.doc_freq(COPY.field, COPY.values[0])
        self._words_beginning = lru_cache(maxsize=200)(partial(_words_beginning, searcher))
        self._pages = PageCache()

    def opened(self) -> object:
        return self._searcher

    def is_empty(self) -> bool:
        return not self._vocabulary.pages

    def languages(self) -> tuple[str, ...]:
        return self._vocabulary.languages

    def boosted_by(self, field: str | None) -> "EmbeddedReader":
        if field == self._boost:
            return self
        reader = copy(self)
        reader._boost = field
        return reader

    def ahead(self, look_up: Callable[[], T]) -> AbstractContextManager[Callable[[], T]]:
        return nullcontext(cache(look_up))

    def top(self, query: Query, limit: int) -> dict[int, float]:
        return self._top(self._native(query), limit)

    def find(self, query: Query, limit: int, offset: int = 0, order: Order | None = None, fold: bool = True) -> Found:
        matching = self._native(query)
        folding = fold and self._copies > 0
        wanted = offset + limit
        depth = max(wanted, 1) * (2 if folding else 1)
        while True:
            pages, hits = self._search(matching, depth, order)
            hits = self._first_of_each_result(hits) if folding else hits
            if len(hits) >= wanted or depth >= pages:
                break
            depth *= 4
        total = len(hits) if depth >= pages else pages
        if folding and depth < pages and (shared := self._shared_results(matching)):
            total += len(shared) - self._count(narrowed(matching, [_results(shared)]))
        found = self._load(hits[offset:wanted])
        if order and found:
            [scores] = self.scores([query], [hit.page.id for hit in found])
            found = [replace(hit, score=scores[hit.page.id], order_value=hit.score) for hit in found]
        return Found(total, found)

    def sample(self, query: Query, limit: int) -> list[Scored]:
        return self._load(self._search(self._native(query), limit)[1])

    def originals(self, query: Query, limit: int) -> dict[int, int]:
        if not self._copies:
            return {}
        hits = self._search(self._native(Where((COPY,), scored=query)), limit)[1]
        return dict(zip(self._values("id", hits), self._values("result", hits), strict=True))

    def scores(self, queries: Sequence[Query], ids: Sequence[int]) -> list[dict[int, float]]:
        chosen = self._native(Is("id", tuple(ids)))
        return [self._top(narrowed(self._native(query), [chosen]), len(ids)) for query in queries]

    def facets(self, query: Query, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        matching = self._native(query)
        return count_results(self._searcher, matching, fields, self._shared_results(matching))

    def pages_per_result(self, query: Query, results: Sequence[int]) -> dict[int, int]:
        if not any(self._searcher.doc_freq("result", result) > 1 for result in results):
            return {}
        pages = narrowed(self._native(query), [_results(results)])
        return Counter(self._result_of_each(pages, self._copies + len(results)))

    def counts(self, queries: Sequence[Query], within: Query) -> list[int]:
        scope = self._native(within)
        return [self._count(narrowed(None, [self._native(query), scope])) for query in queries]

    def have_matches(self, queries: Sequence[Query], within: Query) -> list[bool]:
        scope = self._native(within)
        return [any(self._count(narrowed(None, [way, scope])) for way in self._ways(query)) for query in queries]

    def possible_words(self, words: Collection[str], within: Query) -> set[str]:
        frequency = self._searcher.doc_freq
        return {word for word in words if frequency(_BODY, word) or frequency(_TITLE, word)}

    def spelt_like(self, word: str, edits: int, within: Query) -> set[str]:
        """Indexed words within so many edits of this one.

        tantivy can't list a fuzzy query's terms. So this scans the words with the same first two letters, and
        separately tries each typo in those letters.
        """
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        alike = self._words_beginning(word[:2])
        close = process.extract(word, alike, scorer=OSA.distance, score_cutoff=edits, limit=30)
        return {*self.possible_words(_slips_at_start(word), within), *(term for term, _, _ in close)} - {word}

    def _top(self, query: Native, limit: int) -> dict[int, float]:
        _, hits = self._search(query, limit)
        return dict(zip(self._values("id", hits), (score for score, _ in hits), strict=True))

    def _search(self, query: Native, limit: int, order: Order | None = None) -> tuple[int, Hits]:
        if order:
            field = order.field if isinstance(order.field, str) else order_field(order.field)
            direction = Direction.Desc if order.descending else Direction.Asc
            return self._collect(query, limit, order_by_field=field, order=direction)
        if not self._boost:
            return self._collect(query, limit)
        common, *rare = self._bands[self._boost]
        factors = [(self._native(Is(band_field(self._boost), (band,))), band_scale(band)) for band in rare]
        return self._collect(scaled(query, factors, band_scale(common)), limit, weight_by_field=self._boost)

    def _collect(self, query: Native, limit: int, **order: Any) -> tuple[int, Hits]:
        if query is NOTHING:
            return 0, []
        try:
            result = self._searcher.search(query, limit, **order)
        except ValueError as error:
            raise BrokenIndex("damaged", str(error)) from None
        return result.count, result.hits  # type: ignore[attr-defined]

    def _load(self, hits: Hits) -> list[Scored]:
        try:
            return [Scored(*self._stored(address), score) for score, address in hits]
        except (ValueError, Damaged) as error:
            raise BrokenIndex("damaged", str(error)) from None

    def _stored(self, address: DocAddress) -> StoredPage:
        key = address.segment_ord, address.doc
        return self._pages.get(key) or self._pages.put(key, decode(self._searcher.doc(address)))

    def _count(self, query: Native) -> int:
        return self._collect(query, 1, order_by_field="id")[0]

    def _values(self, field: str, hits: Hits) -> list[Any]:
        return self._searcher.fast_field_values(field, [address for _, address in hits])

    def _first_of_each_result(self, hits: Hits) -> Hits:
        firsts: dict[int, tuple[Any, DocAddress]] = {}
        for result, hit in zip(self._values("result", hits), hits, strict=True):
            firsts.setdefault(result, hit)
        return list(firsts.values())

    def _shared_results(self, query: Native) -> list[int]:
        """The results in which a near-duplicate matches the query."""
        return (
            list(set(self._result_of_each(narrowed(query, [self._native(COPY)]), self._copies))) if self._copies else []
        )

    def _result_of_each(self, query: Native, most: int) -> list[int]:
        return [result for result, _ in self._collect(query, most, order_by_field="result")[1]]


def _bands(searcher: Searcher, boost_field: str) -> list[str]:
    """The boost bands that the index's pages use. See `schema.py` for what a band is."""
    return [band for band, _ in searcher.terms_with_prefix(band_field(boost_field), "")] or ["0"]


def _results(results: Sequence[int]) -> Native:
    return Native.term_set_query(SCHEMA, "result", results)


def _words_beginning(searcher: Searcher, prefix: str) -> list[str]:
    return [term for field in (_BODY, _TITLE) for term, _ in searcher.terms_with_prefix(field, prefix)]


def _slips_at_start(word: str) -> set[str]:
    letters = {*ascii_lowercase, *word}
    slips = set()
    for head, tail in ((word[:0], word), (word[:1], word[1:])):
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return slips
