"""What searches need to know about a cluster's index as a whole. One request finds out all of it."""

from dataclasses import dataclass
from typing import Any, Self

from engine.index.cluster.compiler import ClusterCompiler, Json
from engine.index.query import COPY

_MOST_LANGUAGES = 1000
_MOST_LISTED = 5000  # results with copies

REQUEST: Json = {
    "size": 0,
    "track_total_hits": True,
    "aggs": {
        "languages": {"terms": {"field": "languages", "size": _MOST_LANGUAGES}},
        "largest": {"max": {"field": "content_length"}},
        "copies": {
            "filter": ClusterCompiler().native(COPY),
            "aggs": {"results": {"terms": {"field": "result", "size": _MOST_LISTED}}},
        },
    },
}


@dataclass(frozen=True, slots=True)
class IndexStatistics:
    """An index's languages and its counts of pages and copies. They cover all pages, whoever may see them."""

    pages: int
    languages: tuple[str, ...]  # the commonest first
    largest_bytes: float  # of any page, as it was fetched
    copies: int
    results_with_copies: frozenset[int] | None  # None if there are too many to list

    @classmethod
    def from_answer(cls, answer: Any) -> Self:
        """Read the cluster's answer to `REQUEST`."""
        languages, copies = answer["aggregations"]["languages"], answer["aggregations"]["copies"]
        listed = frozenset(bucket["key"] for bucket in copies["results"]["buckets"])
        return cls(
            pages=answer["hits"]["total"]["value"],
            languages=tuple(bucket["key"] for bucket in languages["buckets"]),
            largest_bytes=answer["aggregations"]["largest"]["value"] or 0,
            copies=copies["doc_count"],
            results_with_copies=None if copies["results"]["sum_other_doc_count"] else listed,
        )

    def may_have_copies(self, result: int) -> bool:
        return self.results_with_copies is None or result in self.results_with_copies
