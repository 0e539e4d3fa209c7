"""What one commit of the embedded index knows about its words."""

import math
import re
from functools import lru_cache

from tantivy import Searcher

from engine.text.word_forms import Part


class Vocabulary:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        counted = sorted(searcher.terms_with_prefix("languages", ""), key=lambda pair: (-pair[1], pair[0]))
        self.languages = tuple(language for language, _ in counted)
        self._listing = lru_cache(maxsize=32)(self._list_terms)

    def blended(self, field: str, terms: list[str]) -> dict[str, float]:
        """The terms that the field holds, each with a factor that makes it score as the commonest of them.

        They stand for one word, and BM25 would otherwise favour its rarest form and its rarest language.
        """
        pages = {term: count for term in terms if (count := self._searcher.doc_freq(field, term))}
        lowest = self._idf(max(pages.values(), default=0))
        return {term: lowest / self._idf(count) for term, count in pages.items()}

    def compounds(self, field: str, part: Part) -> list[str]:
        """The field's terms that have the part inside them."""
        listing, found = self._listing(field, part.prefix), []
        for match in re.finditer(re.escape(part.stem), listing):
            found.append(listing[listing.rfind("\n", 0, match.start()) + 1 : listing.find("\n", match.end())])
        return list(filter(re.compile(part.pattern).fullmatch, found))

    def _idf(self, pages: int) -> float:
        return math.log(1 + (max(self._searcher.num_docs - pages, 0) + 0.5) / (pages + 0.5))

    def _list_terms(self, field: str, prefix: str) -> str:
        """One term a line. A string is searched far faster than tantivy runs a pattern over its terms."""
        return "".join(f"{term}\n" for term, _ in self._searcher.terms_with_prefix(field, prefix))
