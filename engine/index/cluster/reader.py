"""Searches of the cluster."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from copy import copy
from functools import cached_property, partial
from typing import Any, TypeVar

from engine.field_specs import FieldType
from engine.index.backend import Found, Scored
from engine.index.cluster import statistics
from engine.index.cluster.clause_limit import MOST_CLAUSES, ClauseFitter
from engine.index.cluster.compiler import ClusterCompiler, Json, with_boost
from engine.index.cluster.connection import Connection
from engine.index.cluster.mapping import LONG_WORDS, SHORTEST_LONG_WORD
from engine.index.cluster.page_loading import ONLY_IDS, PageLoader
from engine.index.fields.page_field_encoding import value_field
from engine.index.fields.registry import counted_values
from engine.index.fields.sort_fields import BOOST, TIE_BREAK_FIELD
from engine.index.query import COPY, Is, Order, Query, Where
from engine.workers import threads

T = TypeVar("T")

# Term statistics are gathered from all shards first, so that the ranking doesn't depend on their number.
_OPTIONS = "search_type=dfs_query_then_fetch&allow_partial_search_results=false"
# A cluster's distinct count is an estimate, which is all but exact up to the threshold.
_DISTINCT = {"results": {"cardinality": {"field": "result", "precision_threshold": 40_000}}}
_SHARD_VALUES = 10_000  # that each shard reports of a field; a count can only be too low where a field has more
_MOST_SHARED = 50_000  # results with copies that are counted once; a cluster gives at most 65,535 buckets
_LARGE_PAGE_BYTES = 500_000  # an index with no such page is quicker asked once, for hits with their pages
_COPIES = {"copies": {"filter": ClusterCompiler().native(COPY)}}


class ClusterReader:
    def __init__(self, connection: Connection, alias: str) -> None:
        self._connection, self._search = connection, partial(_search, connection, alias)
        self._boost: str | None = BOOST
        self._pages = PageLoader(self._search)

    def opened(self) -> object:
        return self._connection

    def is_empty(self) -> bool:
        return not self._search({"size": 0, "track_total_hits": 1})["hits"]["total"]["value"]

    def languages(self) -> tuple[str, ...]:
        return self._statistics.languages

    def boosted_by(self, field: str | None) -> "ClusterReader":
        reader = copy(self)
        reader._boost, reader._statistics = field, self._statistics
        return reader

    def ahead(self, look_up: Callable[[], T]) -> AbstractContextManager[Callable[[], T]]:
        return threads.ahead(look_up)

    def top(self, query: Query, limit: int) -> dict[int, float]:
        answer = self._search({"query": self._ranked(query), "size": limit} | ONLY_IDS)
        return {hit["fields"]["id"][0]: hit["_score"] for hit in answer["hits"]["hits"]}

    def find(self, query: Query, limit: int, offset: int = 0, order: Order | None = None, fold: bool = True) -> Found:
        has_copies = self._statistics.copies > 0
        request: Json = {
            "query": self._ranked(query),
            "from": offset,
            "size": max(limit, 1),
            "track_total_hits": True,
        }
        if fold:
            request |= {"collapse": {"field": "result"}, "aggs": _COPIES | (_DISTINCT if has_copies else {})}
        if order:
            request |= {"sort": _sort(order), "track_scores": True}
        answer, hits = self._search_pages(request)
        total = answer["hits"]["total"]["value"]
        if fold and answer["aggregations"]["copies"]["doc_count"]:
            # A sync that is under way may have written the index's first copies.
            distinct = answer["aggregations"] if has_copies else self._aggregate(query, _DISTINCT)
            total = min(distinct["results"]["value"], total)
        return Found(total, hits[:limit])

    def sample(self, query: Query, limit: int) -> list[Scored]:
        return self._search_pages({"query": self._ranked(query), "size": limit})[1]

    def originals(self, query: Query, limit: int) -> dict[int, int]:
        if not self._statistics.copies:
            return {}
        copies = self._ranked(Where((COPY,), scored=query))
        answer = self._search(ONLY_IDS | {"query": copies, "size": limit, "docvalue_fields": ["id", "result"]})
        return {hit["fields"]["id"][0]: hit["fields"]["result"][0] for hit in answer["hits"]["hits"]}

    def scores(self, queries: Sequence[Query], ids: Sequence[int]) -> list[dict[int, float]]:
        chosen = (Is("id", tuple(ids)),)
        return threads.each(lambda query: self.top(Where(chosen, scored=query), len(ids)), queries)

    def facets(self, query: Query, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        """Count the results for each value of the fields.

        Pages are counted first. Distinct counts take memory for each value, so they are used only for results that have
        duplicates.
        """
        terms = {
            name: {"terms": {"field": name, "size": counted_values(name), "shard_size": _SHARD_VALUES}}
            for name in fields
        }
        sharing = _COPIES["copies"] | {"aggs": {"results": {"terms": {"field": "result", "size": _MOST_SHARED}}}}
        answer = self._aggregate(query, terms | {"copies": sharing})
        counts = {name: {one["key"]: one["doc_count"] for one in answer[name]["buckets"]} for name in fields}
        if shared := tuple(one["key"] for one in answer["copies"]["results"]["buckets"]):
            distinct = {"results": {"cardinality": {"field": "result", "precision_threshold": 2 * len(shared) + 100}}}
            request = {
                name: {"terms": {"field": name, "size": len(values), "include": list(values)}, "aggs": distinct}
                for name, values in counts.items()
                if values
            }
            answer = self._aggregate(Where((query, Is("result", shared))), request) if request else {}
            for name in request:
                for one in answer[name]["buckets"]:
                    counts[name][one["key"]] -= max(one["doc_count"] - one["results"]["value"], 0)
        return counts

    def pages_per_result(self, query: Query, results: Sequence[int]) -> dict[int, int]:
        if not any(map(self._statistics.may_have_copies, results)):
            return {}
        sizes = {"sizes": {"terms": {"field": "result", "size": len(results)}}}
        answer = self._aggregate(Where((query, Is("result", tuple(results)))), sizes)
        return {bucket["key"]: bucket["doc_count"] for bucket in answer["sizes"]["buckets"]}

    def counts(self, queries: Sequence[Query], within: Query) -> list[int]:
        room = MOST_CLAUSES // 2  # a cluster may join `within` and one of the queries
        each = {"filters": {"filters": [self._native(query, room) for query in queries]}}
        answer = self._aggregate(within, {"each": each}, room)
        return [bucket["doc_count"] for bucket in answer["each"]["buckets"]]

    def have_matches(self, queries: Sequence[Query], within: Query) -> list[bool]:
        return list(map(bool, self.counts(queries, within)))

    def possible_words(self, words: Collection[str], within: Query) -> set[str]:
        return set(words)

    def spelt_like(self, word: str, edits: int, within: Query) -> set[str]:
        options = {"analyzer": "keyword", "suggest_mode": "always", "prefix_length": 0, "min_word_length": 3}
        options |= {"max_edits": edits, "size": 30, "max_term_freq": 0.999}
        fields = [LONG_WORDS] if len(word) - edits >= SHORTEST_LONG_WORD else ["body.exact", "title.exact"]
        asked = {field.partition(".")[0]: {"text": word, "term": {"field": field, **options}} for field in fields}
        answer = self._search({"size": 0, "suggest": asked})["suggest"]
        return {option["text"] for entries in answer.values() for entry in entries for option in entry["options"]}

    @cached_property
    def _statistics(self) -> statistics.IndexStatistics:
        return statistics.IndexStatistics.from_answer(self._search(statistics.REQUEST))

    @cached_property
    def _compiler(self) -> ClusterCompiler:
        return ClusterCompiler(self._statistics.languages, self._statistics.pages)

    def _native(self, query: Query, room: int = MOST_CLAUSES) -> Json:
        return ClauseFitter(self._compiler).fitted(query, room)

    def _ranked(self, query: Query) -> Json:
        native = self._native(query)
        return with_boost(native, self._boost) if self._boost else native

    def _aggregate(self, query: Query, aggregations: Json, room: int = MOST_CLAUSES) -> Any:
        return self._search({"query": self._native(query, room), "size": 0, "aggs": aggregations})["aggregations"]

    def _search_pages(self, request: Json) -> tuple[Any, list[Scored]]:
        """The cluster's answer, and its hits with their pages."""
        has_large_pages = self._statistics.largest_bytes >= _LARGE_PAGE_BYTES
        return self._pages.through_cache(request) if has_large_pages else self._pages.in_one_request(request)


def _search(connection: Connection, alias: str, request: Json) -> Any:
    return connection.read("POST", f"/{alias}/_search?{_OPTIONS}", {"track_total_hits": False} | request)


def _sort(order: Order) -> list[Json]:
    direction = "desc" if order.descending else "asc"
    if isinstance(order.field, str):
        return [{order.field: direction}]
    # No page may have had the field yet, as in the index of media.
    unmapped = "date" if order.field.type is FieldType.DATE else "double"
    by_value = {"order": direction, "missing": "_last", "unmapped_type": unmapped}
    return [{value_field(order.field.name): by_value}, {TIE_BREAK_FIELD: direction}]
