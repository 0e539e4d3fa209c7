"""Which pages fill one page of results: pinned ones, then the engine's, each result by its original."""

from dataclasses import dataclass, replace

from engine.index.backend import Reader, Scored
from engine.index.fields import url_id
from engine.index.query import AnyOf, Is, Query, Where
from engine.search.planning import Plan, every_word
from engine.search.results import SearchRequest
from engine.store.pins import Pin


@dataclass(slots=True)
class Selection:
    query: Query  # matches the pages that `total` counts
    total: int
    hits: list[Scored]
    pinned: tuple[int, ...] = ()


def result_of(hit: Scored) -> int:
    return hit.page.original_id or hit.page.id


def select(reader: Reader, request: SearchRequest, plan: Plan, pins: tuple[Pin, ...]) -> Selection:
    offset = (request.page - 1) * request.limit
    if request.similar_to is not None:
        return _copies(reader, request, plan, offset)
    query = plan.query
    if request.sort != "relevance" and plan.readings:
        # Only relevance puts the pages that lack a word last, so other orders leave them out.
        complete = Where((every_word(plan.readings),), scored=query)
        query = complete if reader.counts([complete], plan.visible)[0] else query
    pinned = _pinned(reader, plan, pins) if request.sort == "relevance" else []
    ids, first = tuple(hit.page.id for hit in pinned), pinned[offset : offset + request.limit]
    if pinned:
        query = Where(refused=(Is("result", tuple(map(result_of, pinned))),), scored=query)
    found = reader.find(query, request.limit - len(first), max(offset - len(pinned), 0), request.sort)
    hits = first + _as_originals(reader, plan, query, found.hits)
    return Selection(AnyOf((query, Is("id", ids))) if pinned else query, found.total + len(pinned), hits, ids)


def _copies(reader: Reader, request: SearchRequest, plan: Plan, offset: int) -> Selection:
    named = reader.sample(plan.visible.also(Is("id", (request.similar_to or 0,))), 1)
    query = plan.visible.also(Is("result", tuple(map(result_of, named))))
    found = reader.find(query, request.limit, offset, request.sort, fold=False)
    return Selection(query, found.total, found.hits)


def _pinned(reader: Reader, plan: Plan, pins: tuple[Pin, ...]) -> list[Scored]:
    """A pinned page needn't hold the query's words, but the searcher must be allowed it and the filters apply."""
    order = [url_id(pin.url) for pin in pins if pin.boost is None]
    hits = reader.find(plan.filters.also(Is("url_id", tuple(order))), len(order)).hits if order else []
    if not hits:
        return []
    [scores] = reader.scores([plan.query], [hit.page.id for hit in hits])
    hits.sort(key=lambda hit: order.index(url_id(hit.page.url)))
    return [replace(hit, score=scores.get(hit.page.id, 0.0)) for hit in hits]


def _as_originals(reader: Reader, plan: Plan, query: Query, hits: list[Scored]) -> list[Scored]:
    """A copy gives its place to its original, if that holds all the words and nobody has asked for the copy."""
    ids = tuple(hit.page.original_id for hit in hits if hit.page.original_id)
    if not ids or plan.boosts:
        return hits
    wanted = Where((Is("id", ids), query, *([every_word(plan.readings)] if plan.readings else [])))
    originals = {hit.page.id: hit for hit in reader.sample(wanted, len(ids))}
    pairs = ((hit, originals.get(result_of(hit), hit)) for hit in hits)
    return [
        replace(original, score=hit.score) if original.page.site_weight >= hit.page.site_weight else hit
        for hit, original in pairs
    ]
