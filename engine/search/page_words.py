"""Asks the index which words and phrases the pages hold, among the pages that one search may draw on."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from engine.index.backend import Reader, Scored
from engine.index.query import AnyOf, Match, Numbered, Query, Where
from engine.text.folding import Folded, fold
from engine.text.tokens import UNSPACED_RUN, tokens

_FIELDS = ("body", "title")
_PAGES_READ = 2
_CHUNKS_READ = 3


class PageWords:
    def __init__(self, reader: Reader, scope: Where) -> None:
        self.reader, self.scope = reader, scope

    def counts(self, queries: Sequence[Query], *beside: Query) -> list[int]:
        """For each query, how many pages match it and all of `beside`."""
        return self.reader.counts(queries, self.scope.also(*beside)) if queries else []

    def held(self, queries: Sequence[Query], *beside: Query) -> list[bool]:
        """For each query, whether any page matches it and all of `beside`."""
        return self.reader.have_matches(queries, self.scope.also(*beside)) if queries else []

    def commonest(self, texts: Sequence[str], *beside: Query) -> list[str]:
        """Those of the words or phrases that some page holds in just that form, the commonest first."""
        return commonest_first(texts, self.counts(list(map(verbatim, texts)), *beside))

    def as_written(self, text: str, pattern: str | None = None) -> str | None:
        """Some folded text as a page writes it, with its accents and in its script, and in lower case.

        `pattern` is what to look for in the folded page, if that is not the text itself. It has one length.
        """
        own = pattern or re.escape(text)
        # A pattern that begins with a look-behind is tried at every place, which is far slower.
        wanted = re.compile(re.escape(text) if UNSPACED_RUN.match(text) else f"{own}(?<![a-z0-9]{own})(?![a-z0-9])")
        hits = self.reader.sample(self.scope.also(verbatim(text)), _PAGES_READ)
        for folded in (Folded(part) for hit in hits for part in _readable_parts(hit, text)):
            if found := wanted.search(folded.text):
                return folded.source[folded.original(found.start()) : folded.original(found.end())].lower()
        return None


def commonest_first(texts: Sequence[str], counts: Sequence[int]) -> list[str]:
    """The texts in the order of their counts, without those that no page holds."""
    return [text for count, text in sorted(zip((-count for count in counts), texts, strict=True)) if count]


def verbatim(text: str) -> Query:
    """Pages that hold a word or phrase in this very form, and not only with the same stems."""
    loose, exact, _ = tokens(text)
    if len(loose) == 1 and UNSPACED_RUN.match(fold(text)):
        return AnyOf(tuple(Match(field, "loose", text) for field in _FIELDS))
    if len(exact) == 1:
        return AnyOf(tuple(Match(field, "exact", text) for field in _FIELDS))
    pieces = [token for token in exact if len(token) > 1 or not UNSPACED_RUN.match(token)]
    return AnyOf(
        tuple(
            Where((*(Match(field, "exact", piece) for piece in pieces), Match(field, "phrase", text)))
            for field in _FIELDS
        )
    )


def numbered(word: str) -> Query:
    """Pages that hold a word of letters with a digit right after it."""
    return AnyOf(tuple(Numbered(field, word) for field in _FIELDS))


def readable_text(hit: Scored, needle: str) -> str:
    """A page's title, and the first parts of its text in which a folded needle may stand."""
    return "\n".join(_readable_parts(hit, needle))


def _readable_parts(hit: Scored, needle: str) -> Iterator[str]:
    yield hit.page.title
    likely = (chunk for chunk in hit.chunks if chunk.may_introduce(needle))
    yield from (chunk.read() for chunk in islice(likely, 0 if hit.page.nosnippet else _CHUNKS_READ))
