"""Turns the pages that were selected into the hits that a searcher sees."""

from collections.abc import Collection, Mapping

from engine.index.backend import Reader, Scored
from engine.search.editions import list_other_editions, with_preferred_editions
from engine.search.explanation import explain
from engine.search.folder_copies import move_into_folders
from engine.search.highlighting import marker
from engine.search.hit_selection import Selection, result_of
from engine.search.matching_sections import matching_sections
from engine.search.query_plan import Plan
from engine.search.results import Hit, SearchRequest
from engine.search.snippets import in_reading_order, passage_snippet, snippet
from engine.signals.templates.title_suffixes import without_suffix
from engine.store.database import Store
from engine.store.signals import editions
from engine.text.query_kind import QueryKind
from engine.timestamps import iso


def present_hits(
    store: Store,
    reader: Reader,
    request: SearchRequest,
    planned: Plan,
    selection: Selection,
    suffixes: Mapping[int, Collection[str]],
) -> list[Hit]:
    """The selected pages as hits. `suffixes` has the title suffixes of their sites."""
    families = {}
    if folded := [hit.page.id for hit in selection.hits if selection.sizes.get(result_of(hit), 1) > 1]:
        with store.read() as db:
            families = editions.families(db, folded)
    selection = with_preferred_editions(reader, request, planned, selection, families)
    best = max(hit.score for hit in selection.hits)
    if request.page > 1 or planned.order:
        best = max([best, *reader.top(planned.query, 1).values()])
    hits = [
        _hit(scored, planned, best, suffixes.get(scored.page.site_id, ()), request.sections)
        for scored in selection.hits
    ]
    for hit, result in zip(hits, map(result_of, selection.hits), strict=True):
        hit.similar, hit.pinned = selection.sizes.get(result, 1) - 1, hit.id in selection.pinned
        list_other_editions(hit, families.get(hit.id, ()))
    move_into_folders(store, planned, hits)
    if request.explain:
        for hit, explanation in zip(hits, explain(reader, planned, selection.hits), strict=True):
            hit.explanation = explanation
    return hits


def _hit(scored: Scored, planned: Plan, best: float, title_suffixes: Collection[str], sections: int) -> Hit:
    page, score = scored.page, scored.score
    words = marker(planned.content_words, page.stemmed_in)
    if planned.kind is QueryKind.QUESTION or page.id in planned.passages:
        passage = passage_snippet(page, scored.chunks, words, planned.passages.get(page.id))
    else:
        passage = snippet(page, scored.chunks, words)
    title = in_reading_order(without_suffix(page.title, title_suffixes)) or page.url
    linkable = passage.fragment and "#" not in page.url
    return Hit(
        id=page.id,
        url=page.url,
        title=title,
        snippet=passage.text,
        highlights=passage.highlights,
        title_highlights=words.spans(title),
        section_url=f"{page.url}#{passage.fragment}" if linkable else None,
        score=score if page.site_weight else 0.0,
        relevance=round(score / best, 4) if best and page.site_weight else 0.0,
        site=page.site,
        category=page.category,
        language=page.language,
        kind=page.kind,
        filetype=page.filetype,
        content_type=page.content_type,
        encoding=page.encoding,
        size=page.size,
        modified=iso(page.modified),
        headings=[in_reading_order(heading) for heading in passage.headings],
        sections=matching_sections(page, scored.chunks, words, passage, sections) if sections else [],
        fields=page.fields,
        archived=not page.noarchive,
    )
