"""The sections of a page that match a query, for a search box that lists them under the page."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from engine.index.document import IndexDocument
from engine.index.passages import Passage
from engine.index.text_chunks import TextChunk, text_between
from engine.search.highlighting import Marker
from engine.search.passage_choice import rank
from engine.search.results import Section
from engine.search.snippets import MOST_WORDS, Snippet, in_reading_order, snippet_within

_MOST_TRIED = 20


def matching_sections(
    page: IndexDocument, chunks: Sequence[TextChunk], words: Marker, own: Snippet, limit: int
) -> list[Section]:
    """Up to `limit` sections that a link can open, the best first. `own` is the hit's snippet, whose section leads."""
    if page.nosnippet or not page.sections or "#" in page.url:
        return []
    found = {own.fragment: own} if own.fragment else {}
    for snippet in islice(_best_snippets(page, chunks, words), _MOST_TRIED):
        if snippet.fragment and snippet.highlights and (snippet.fragment in found or len(found) < limit):
            found[snippet.fragment] = snippet
    return [_section(page, snippet, words) for snippet in found.values()]


def _best_snippets(page: IndexDocument, chunks: Sequence[TextChunk], words: Marker) -> Iterator[Snippet]:
    """One for each section that holds about as much of the query as the best section does."""
    body, headings = text_between(chunks), {offset: (text,) for offset, _, text in page.outline}
    edges = sorted({0, *(offset for offset, _ in page.sections), len(body)})
    ranked = rank([Passage(start, end, headings.get(start, ())) for start, end in pairwise(edges)], body, words)
    for section, score in ranked:
        if score >= MOST_WORDS * min(ranked[0][1], 1):
            yield snippet_within(page, chunks, words, (section.start, section.end))


def _section(page: IndexDocument, snippet: Snippet, words: Marker) -> Section:
    headings = [in_reading_order(heading) for heading in snippet.headings]
    heading = headings[-1] if headings else ""
    text = "" if snippet.text == heading else snippet.text.removeprefix(f"{heading} ")
    return Section(f"{page.url}#{snippet.fragment}", headings, words.spans(heading), text, words.spans(text))
