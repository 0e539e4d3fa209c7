"""Counts results by the values of their fields, exactly, with tantivy's aggregations."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tantivy import Query as Native
from tantivy import Searcher

from engine.index.embedded.compiler import narrowed
from engine.index.embedded.schema import KEYWORD_MARK, SCHEMA
from engine.index.fields import registry
from engine.store.database import chunks

_MOST_BUCKETS = 60_000  # tantivy refuses an answer with more than 65,000
_RESULTS_A_REQUEST = 250


def count_results(
    searcher: Searcher, query: Native, fields: Sequence[str], shared: Sequence[int]
) -> dict[str, dict[str, int]]:
    """Count the results for each value of the fields. `shared` are the results that may have several matching pages.

    tantivy's distinct counts are estimates. So pages are counted, and each extra page of a result is subtracted.
    """
    counts = _count_pages(searcher, query, fields)
    repeated = {"min_doc_count": 2, "size": _MOST_BUCKETS}
    results = {"results": {"terms": {"field": "result", **repeated}}}
    request = {field: {"terms": {"field": field, **repeated}, "aggs": results} for field in fields}
    for chunk in chunks(shared, _RESULTS_A_REQUEST):
        answer = searcher.aggregate(narrowed(query, [Native.term_set_query(SCHEMA, "result", chunk)]), request)
        for field in fields:
            for bucket in (one for one in answer[field]["buckets"] if one["key"] in counts[field]):
                counts[field][bucket["key"]] -= sum(result["doc_count"] - 1 for result in bucket["results"]["buckets"])
    return {field: _unmarked(field, values) for field, values in counts.items()}


def _count_pages(searcher: Searcher, query: Native, fields: Sequence[str]) -> dict[str, Counter[str]]:
    def ask(names: Sequence[str], least_per_segment: int = 0) -> dict[str, Any]:
        sizes = {name: registry.counted_values(name) for name in names}
        terms = {name: {"size": size, "segment_size": max(size, least_per_segment)} for name, size in sizes.items()}
        return searcher.aggregate(query, {name: {"terms": {"field": name, **one}} for name, one in terms.items()})

    answers = ask(fields)
    # Each segment reports only its commonest values. Where that may have lost pages, all of them are asked for. Not
    # so for a field such as an SKU, whose thousands of values stand on one page each.
    for name, answer in list(answers.items()):
        if answer["doc_count_error_upper_bound"] and answer["buckets"][0]["doc_count"] > 1:
            answers |= ask([name], _MOST_BUCKETS)
    return {name: Counter({one["key"]: one["doc_count"] for one in answers[name]["buckets"]}) for name in fields}


def _unmarked(field: str, counts: Counter[str]) -> dict[str, int]:
    mark = "" if field in registry.KEYWORD_FIELDS else KEYWORD_MARK
    return {value.removeprefix(mark): count for value, count in counts.items()}
