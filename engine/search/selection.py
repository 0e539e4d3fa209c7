"""Which pages fill one page of results: pinned ones, then the engine's, each result by its original."""

from dataclasses import dataclass

from engine.index.backend import Found, Reader, Scored
from engine.index.document import IndexDocument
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


def result_of(page: IndexDocument) -> int:
    return page.original_id or page.id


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
    first = pinned[offset : offset + request.limit]
    rest = Where(refused=(Is("result", tuple(result_of(page) for page, _ in pinned)),), scored=query)
    found = reader.find(
        rest if pinned else query, request.limit - len(first), max(offset - len(pinned), 0), request.sort
    )
    hits = first + _as_originals(reader, plan, query, found.hits)
    ids = tuple(page.id for page, _ in pinned)
    counted = AnyOf((rest, Where((Is("id", ids),)))) if pinned else query
    return Selection(counted, found.total + len(pinned), hits, ids)


def _copies(reader: Reader, request: SearchRequest, plan: Plan, offset: int) -> Selection:
    pages = reader.sample(plan.visible.also(Is("id", (request.similar_to or 0,))), 1)
    query = plan.visible.also(Is("result", tuple(map(result_of, pages))))
    found = reader.find(query, request.limit, offset, request.sort, fold=False) if pages else Found()
    return Selection(query, found.total, found.hits)


def _pinned(reader: Reader, plan: Plan, pins: tuple[Pin, ...]) -> list[Scored]:
    """A pinned page needn't hold the query's words, but the searcher must be allowed it and the filters apply."""
    order = [url_id(pin.url) for pin in pins if pin.boost is None]
    hits = reader.find(plan.scope.also(Is("url_id", tuple(order))), len(order)).hits if order else []
    if not hits:
        return []
    [scores] = reader.scores([plan.query], [page.id for page, _ in hits])
    pages = sorted((page for page, _ in hits), key=lambda page: order.index(url_id(page.url)))
    return [Scored(page, scores.get(page.id, 0.0)) for page in pages]


def _as_originals(reader: Reader, plan: Plan, query: Query, hits: list[Scored]) -> list[Scored]:
    """A copy gives its place to its original, if that holds all the words and its site weighs no less."""
    ids = tuple(page.original_id for page, _ in hits if page.original_id)
    if not ids:
        return hits
    wanted = Where((Is("id", ids), query))
    originals = reader.sample(wanted.also(every_word(plan.readings)) if plan.readings else wanted, len(ids))
    by_id = {page.id: page for page in originals}
    boosted = (
        reader.scores(
            [Where((is_,)) for factors in plan.boosts.values() for is_, _ in factors],
            [*ids, *(page.id for page, _ in hits)],
        )
        if plan.boosts
        else []
    )

    def shown(page: IndexDocument) -> IndexDocument:
        original = by_id.get(page.original_id or 0)
        if not original or any(page.id in favoured and original.id not in favoured for favoured in boosted):
            return page
        return original if original.site_weight >= page.site_weight else page

    return [Scored(shown(page), score) for page, score in hits]
