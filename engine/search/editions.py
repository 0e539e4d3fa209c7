"""Shows each result in its current version and the searcher's language, and lists its other editions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from engine.index.backend import Reader, Scored
from engine.index.fields.filter_fields import url_id
from engine.index.query import AnyWord, Is, Where
from engine.search.copy_layers import words_to_keep
from engine.search.facet_filters import normalized_language
from engine.search.hit_selection import Selection
from engine.search.query_plan import Plan
from engine.search.results import Alternate, Hit, SearchRequest
from engine.store.signals.editions import Edition, FamilyPage

Families = Mapping[int, Sequence[FamilyPage]]  # by the id of any page in them


def with_preferred_editions(
    reader: Reader, request: SearchRequest, plan: Plan, selection: Selection, families: Families
) -> Selection:
    """Replaces each hit by the best edition that passes the filters and holds all the query words that the hit does."""
    languages = [*filter(None, [request.favoured_language]), *request.languages]
    better = {
        hit.page.id: ids
        for hit in selection.hits
        if hit.page.id in families and not _was_singled_out(hit, plan, selection)
        if (ids := _preferred_to(hit.page.id, families[hit.page.id], languages))
    }
    if not (chosen := _first_that_fit(reader, plan, better)):
        return selection
    loaded = {one.page.id: one for one in reader.sample(Is("id", tuple(chosen.values())), len(chosen))}
    shown, hits = {hit.page.id for hit in selection.hits}, []
    for hit in selection.hits:
        other = loaded.get(chosen.get(hit.page.id, 0))
        # In an order by price, an edition with another price would stand in the wrong place.
        if other and other.page.id not in shown and not _differs_in_order(hit, other, plan):
            shown.add(other.page.id)
            hit = replace(other, score=hit.score)
        hits.append(hit)
    return replace(selection, hits=hits)


def list_other_editions(hit: Hit, family: Sequence[FamilyPage]) -> None:
    """Give a hit one link to each other version and each other language.

    A version's link keeps the hit's language if it can, and a translation's link keeps the hit's version.
    """
    if not (own := next((page.edition for page in family if page.id == hit.id), None)):
        return
    by_version = sorted(family, key=lambda page: (page.edition.age, _distance(page.edition, [own.language or ""])))
    by_language = sorted(family, key=lambda page: (page.edition.age != own.age, page.edition.age))
    hit.versions = _one_of_each(by_version, own, lambda edition: edition.version)
    hit.translations = _one_of_each(by_language, own, lambda edition: edition.language or own.language)
    hit.similar = max(hit.similar - (len(family) - 1), 0)


def _one_of_each(pages: Sequence[FamilyPage], own: Edition, key: Callable[[Edition], str | None]) -> list[Alternate]:
    first: dict[str | None, Alternate] = {}
    for page in pages:
        first.setdefault(key(page.edition), Alternate(page.url, page.edition.version, page.edition.language))
    return [alternate for name, alternate in first.items() if name != key(own)]


def _was_singled_out(hit: Scored, plan: Plan, selection: Selection) -> bool:
    """Whether a pin names this very page, or the query is its URL."""
    named = [value for condition, _ in plan.boosts.get("boost", ()) for value in condition.values]
    named += [url_id(plan.address)] if plan.address else []
    return hit.page.id in selection.pinned or url_id(hit.page.url) in named


def _preferred_to(page_id: int, family: Sequence[FamilyPage], languages: Sequence[str]) -> list[int]:
    """The editions that the searcher would rather see than this one, the best first."""
    ids = [page.id for page in sorted(family, key=lambda page: (page.edition.age, _distance(page.edition, languages)))]
    return ids[: ids.index(page_id)] if page_id in ids else []


def _distance(edition: Edition, languages: Sequence[str]) -> tuple[int, bool]:
    """A sort key: the rank of its language among the wanted ones, and whether its region or script differs."""
    own = normalized_language(edition.language or "")
    for place, wanted in enumerate(map(normalized_language, languages)):
        if wanted.partition("-")[0] == own.partition("-")[0]:
            return place, wanted != own
    return len(languages), True


def _first_that_fit(reader: Reader, plan: Plan, better: Mapping[int, list[int]]) -> dict[int, int]:
    if not better:
        return {}
    words = [Where((AnyWord(word),)) for word in words_to_keep(plan.content_words)]
    asked = list({*better, *(page_id for ids in better.values() for page_id in ids)})
    matching, *holding = reader.scores([plan.query, *words], asked)
    chosen = {}
    for page_id, ids in better.items():
        needed = [matching, *(pages for pages in holding if page_id in pages)]
        if fitting := next((other for other in ids if all(other in pages for pages in needed)), None):
            chosen[page_id] = fitting
    return chosen


def _differs_in_order(hit: Scored, other: Scored, plan: Plan) -> bool:
    if not plan.order or isinstance(field := plan.order.field, str):
        return False
    return hit.page.fields.get(field.name) != other.page.fields.get(field.name)
