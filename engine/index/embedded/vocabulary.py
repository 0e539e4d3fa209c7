"""Looks up terms and their frequencies in one commit of the embedded index."""

import math
from functools import lru_cache

from tantivy import Searcher

from engine.errors import BrokenIndex
from engine.text.word_forms import Part

Term = tuple[str, str]  # a field and a token


class Vocabulary:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self.pages = searcher.num_docs
        counted = sorted(searcher.terms_with_prefix("languages", ""), key=lambda pair: (-pair[1], pair[0]))
        self.languages = tuple(language for language, _ in counted)
        self._listing = lru_cache(maxsize=32)(self._list_terms)

    def pages_with(self, field: str, term: str | int) -> int:
        """How many pages hold a term. Deleted ones count too."""
        try:
            return self._searcher.doc_freq(field, term)
        except ValueError as error:
            raise BrokenIndex("damaged", str(error)) from None

    def blended(self, terms: list[Term]) -> dict[Term, float]:
        """The terms that the index holds, each with a factor that makes it score as the commonest of them.

        They stand for one word, and BM25 would otherwise favour its rarest form and its rarest language.
        """
        pages = {term: count for term in terms if (count := self.pages_with(*term))}
        lowest = self._idf(max(pages.values(), default=0))
        return {term: lowest / self._idf(count) for term, count in pages.items()}

    def numbered(self, field: str, word: str) -> list[str]:
        """The field's terms that begin with the word and a digit."""
        longer = self._searcher.terms_with_prefix(field, word)
        return [term for term, _ in longer if "0" <= term[len(word) : len(word) + 1] <= "9"]

    def compounds(self, field: str, part: Part) -> list[str]:
        """The field's terms that have the part inside them."""
        listing, found = self._listing(field, part.prefix), []
        at = listing.find(part.stem)
        while at >= 0:
            start, end = listing.rfind("\n", 0, at) + 1, listing.find("\n", at)
            found.append(listing[start:end])
            at = listing.find(part.stem, end)
        return [term for term in found if part.is_inside(term)]

    def _idf(self, holding: int) -> float:
        return math.log(1 + (max(self.pages - holding, 0) + 0.5) / (holding + 0.5))

    def _list_terms(self, field: str, prefix: str) -> str:
        """A field's terms as one string, a term on each line.

        Searching that is far faster than a tantivy regex query.
        """
        return "".join(f"{term}\n" for term, _ in self._searcher.terms_with_prefix(field, prefix))
