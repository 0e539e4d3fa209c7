"""The sections of a page that match a query, for a search box that lists them under the page."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from engine.index.document import IndexDocument
from engine.index.passages import Passage
from engine.index.snippet_chunks import TextChunk, text_between
from engine.search.highlighting import Marker
from engine.search.passage_choice import rank
from engine.search.results import Section
from engine.search.snippets import MOST_WORDS, Snippet, in_reading_order, snippet_within

_TRIED_FOR_EACH = 3  # since several link targets may stand under one heading
_LONGEST_TERM = 150


def matching_sections(
    page: IndexDocument, chunks: Sequence[TextChunk], words: Marker, own: Snippet, limit: int
) -> list[Section]:
    """Up to `limit` sections that a link can open, the best first. `own` is the hit's snippet, whose section leads."""
    if page.nosnippet or not page.sections or "#" in page.url:
        return []
    body = text_between(chunks)
    best = [
        snippet
        for snippet in islice(_best_snippets(page, chunks, body, words), _TRIED_FOR_EACH * limit)
        if snippet.highlights
    ]
    # The hit's own snippet may run on into the next section, so one that ends with its section is better.
    leading = next((snippet for snippet in best if snippet.fragment == own.fragment), own)
    by_headings: dict[tuple[str, ...], Section] = {}
    for snippet in (leading, *best):
        if snippet.fragment:
            section = _section(page, body, snippet, words)
            by_headings.setdefault(tuple(section.headings) or (section.url,), section)
    return list(by_headings.values())[:limit]


def _best_snippets(page: IndexDocument, chunks: Sequence[TextChunk], body: str, words: Marker) -> Iterator[Snippet]:
    """Yield a snippet for each section that holds about as much of the query as the best section does."""
    headings = {offset: (text,) for offset, _, text in page.outline}
    edges = sorted({0, *(offset for offset, _ in page.sections), len(body)})
    ranked = rank([Passage(start, end, headings.get(start, ())) for start, end in pairwise(edges)], body, words)
    for section, score in ranked:
        if score >= MOST_WORDS * min(ranked[0][1], 1):
            yield snippet_within(page, chunks, words, (section.start, section.end))


def _section(page: IndexDocument, body: str, snippet: Snippet, words: Marker) -> Section:
    headings = [
        in_reading_order(heading) for heading in (*snippet.headings, *_defined_term(page, body, snippet.fragment or ""))
    ]
    heading = headings[-1] if headings else ""
    text = "" if snippet.text == heading else snippet.text.removeprefix(f"{heading} ")
    return Section(f"{page.url}#{snippet.fragment}", headings, words.spans(heading), text, words.spans(text))


def _defined_term(page: IndexDocument, body: str, fragment: str) -> tuple[str, ...]:
    """The term that a section without a heading defines.

    #str.split, for example, opens with the line `str.split(sep)`.
    """
    start = next(offset for offset, name in page.sections if name == fragment)
    line, line_break, _ = body[start : start + _LONGEST_TERM].partition("\n")
    is_heading = any(offset == start for offset, _, _ in page.outline)
    names_it = any(word in line.lower() for word in re.findall(r"[^\W\d_]+", fragment.lower())[-1:])
    return (line,) if line_break and names_it and not is_heading else ()
