"""Turns the pages that were selected into the hits that a searcher sees."""

from engine.index.backend import Reader, Scored
from engine.search.explanation import explain
from engine.search.highlighting import marker
from engine.search.query_plan import Plan
from engine.search.results import Hit, SearchRequest
from engine.search.selection import Selection, result_of
from engine.search.snippets import in_reading_order, passage_snippet, snippet
from engine.text.query_kind import QueryKind
from engine.timestamps import iso


def present_hits(reader: Reader, request: SearchRequest, planned: Plan, selection: Selection) -> list[Hit]:
    best = max(hit.score for hit in selection.hits)
    if request.page > 1 or planned.order:
        best = max([best, *reader.top(planned.query, 1).values()])
    hits = [_hit(scored, planned, best) for scored in selection.hits]
    for hit, result in zip(hits, map(result_of, selection.hits), strict=True):
        hit.similar, hit.pinned = selection.sizes.get(result, 1) - 1, hit.id in selection.pinned
    if request.explain:
        for hit, explanation in zip(hits, explain(reader, planned, selection.hits), strict=True):
            hit.explanation = explanation
    return hits


def _hit(scored: Scored, planned: Plan, best: float) -> Hit:
    page, score = scored.page, scored.score
    words = marker(planned.content_words, page.stemmed_in)
    if planned.kind is QueryKind.QUESTION or page.id in planned.passages:
        passage = passage_snippet(page, scored.chunks, words, planned.passages.get(page.id))
    else:
        passage = snippet(page, scored.chunks, words)
    title = in_reading_order(page.title) or page.url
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
        fields=page.fields,
        archived=not page.noarchive,
    )
