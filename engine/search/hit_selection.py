"""Chooses the hits for one page of results: pinned pages first, then ranked ones, with one page per group of
duplicates.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from engine.index.backend import Reader, Scored
from engine.index.fields.filter_fields import url_id
from engine.index.query import AnyOf, Is, Query, Where
from engine.search.copy_layers import Layers, split_into_layers
from engine.search.query_plan import Plan, every_word
from engine.search.results import SearchRequest
from engine.store.users.pins import Pin

MOST_RIVALS = 50  # copies on other sites that are looked at, beyond one for each hit


@dataclass(slots=True)
class Selection:
    queries: Sequence[Query]  # the results of these add up to `total`
    total: int
    hits: list[Scored]
    pinned: tuple[int, ...] = ()
    sizes: dict[int, int] = field(default_factory=dict)  # the visible pages of each result that has copies


def result_of(hit: Scored) -> int:
    return hit.page.original_id or hit.page.id


def select(reader: Reader, request: SearchRequest, plan: Plan, pins: tuple[Pin, ...]) -> Selection:
    offset = (request.page - 1) * request.limit
    if request.similar_to is not None:
        return _copies(reader, request, plan, offset)
    pinned, layers = _divide(reader, plan, pins)
    first = pinned[offset : offset + request.limit]
    found = layers.find(reader, request.limit - len(first), max(offset - len(pinned), 0), plan.order)
    results = list(map(result_of, first + found.hits))
    sizes = reader.pages_per_result(plan.visible, results) if results else {}
    hits = first + _representatives(reader, plan, found.hits, sizes)
    marked = tuple(hit.page.id for hit in pinned if _pinned_urls(plan, pins))
    return Selection(_counted(pinned, layers), found.total + len(pinned), hits, marked, sizes)


def leaves_out_pages(reader: Reader, plan: Plan) -> bool:
    """Whether the plan's order gives fewer results than relevance would."""
    if not (complete := _with_every_word(plan)):
        return False
    with_all, with_any = reader.counts([complete, plan.query], plan.visible)
    return 0 < with_all < with_any


def _with_every_word(plan: Plan) -> Query | None:
    """For an order other than relevance, the query for pages with all the words.

    Partial matches would not come last there.
    """
    return Where((every_word(plan.readings),), scored=plan.query) if plan.order and plan.clauses else None


def result_queries(reader: Reader, plan: Plan, pins: tuple[Pin, ...]) -> Sequence[Query]:
    """The `queries` of a selection, without finding its hits."""
    return _counted(*_divide(reader, plan, pins))


def _divide(reader: Reader, plan: Plan, pins: tuple[Pin, ...]) -> tuple[list[Scored], Layers]:
    """The pages that are placed first, and the queries for all other results."""
    complete = _with_every_word(plan)
    has_every_word = complete and reader.counts([complete], plan.visible)[0]
    query = complete if complete and has_every_word else plan.query
    urls = _pinned_urls(plan, pins)
    if pinned := _placed_first(reader, plan, [*urls, plan.address] if plan.address else urls):
        query = Where(refused=(Is("result", tuple(map(result_of, pinned))),), scored=query)
    if has_every_word and len(plan.readings) == 1:
        return pinned, Layers([query])  # no copy can hold a word that another lacks
    return pinned, split_into_layers(reader, query, plan.content_words)


def _pinned_urls(plan: Plan, pins: tuple[Pin, ...]) -> list[str]:
    return [pin.url for pin in pins if pin.boost is None and not plan.order]


def _counted(pinned: list[Scored], layers: Layers) -> Sequence[Query]:
    return [*layers.queries, Is("id", tuple(hit.page.id for hit in pinned))] if pinned else layers.queries


def _copies(reader: Reader, request: SearchRequest, plan: Plan, offset: int) -> Selection:
    named = reader.sample(plan.visible.also(Is("id", (request.similar_to or 0,))), 1)
    query = plan.visible.also(Is("result", tuple(map(result_of, named))))
    found = reader.find(query, request.limit, offset, plan.order, fold=False)
    return Selection([query], found.total, found.hits)


def _placed_first(reader: Reader, plan: Plan, urls: list[str]) -> list[Scored]:
    """The hits for URLs that are placed first. They needn't match the words, but visibility and filters still apply."""
    order = list(map(url_id, urls))
    hits = reader.find(plan.filters.also(Is("url_id", tuple(order))), len(order)).hits if order else []
    if not hits:
        return []
    [scores] = reader.scores([plan.query], [hit.page.id for hit in hits])
    hits.sort(key=lambda hit: order.index(url_id(hit.page.url)))
    return [replace(hit, score=scores.get(hit.page.id, 0.0)) for hit in hits]


def _representatives(reader: Reader, plan: Plan, hits: list[Scored], sizes: dict[int, int]) -> list[Scored]:
    """Choose the page to show for each group of duplicates.

    Of those that hold all the words, it is the one whose site weighs most, and among equals the original.
    """
    shared = [hit for hit in hits if sizes.get(result_of(hit), 1) > 1]
    if not shared or plan.boosts or _is_by_own_field(plan):
        return hits
    fitting = plan.scope.also(every_word(plan.readings)) if plan.readings else plan.scope
    ids = tuple(hit.page.original_id for hit in shared if hit.page.original_id)
    others = reader.sample(fitting.also(Is("id", ids)), len(ids)) if ids else []
    others += reader.sample(fitting.also(_on_other_sites(shared)), len(shared) + MOST_RIVALS)
    shown, places = list(hits), {result_of(hit): place for place, hit in enumerate(hits)}
    for other in others:
        place = places[result_of(other)]
        shown[place] = max(shown[place], replace(other, score=hits[place].score), key=_precedence)
    return shown


def _is_by_own_field(plan: Plan) -> bool:
    """Whether hits are sorted by a page field such as price.

    A duplicate may have another value, so none is swapped in.
    """
    return plan.order is not None and not isinstance(plan.order.field, str)


def _on_other_sites(hits: list[Scored]) -> Query:
    results = defaultdict(list)
    for hit in hits:
        results[hit.page.site].append(result_of(hit))
    return AnyOf(tuple(Where((Is("result", tuple(ids)),), (Is("site", (site,)),)) for site, ids in results.items()))


def _precedence(hit: Scored) -> tuple[float, bool]:
    return hit.page.site_weight, hit.page.original_id is None
