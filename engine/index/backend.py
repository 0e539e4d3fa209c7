"""The interface of an index backend. An outage raises `engine.errors.Unavailable`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from engine.index.document import IndexDocument
from engine.index.query import Order, Query
from engine.index.snippet_chunks import TextChunk

T = TypeVar("T")


@dataclass(slots=True)
class Scored:
    page: IndexDocument  # with the fields of the registry's `shown`, and at least the first chunk of its body
    chunks: list[TextChunk]
    score: float
    order_value: float | None = None  # its place in an order other than by score


@dataclass(slots=True)
class Found:
    total: int = 0
    hits: list[Scored] = field(default_factory=list)


def in_order(hits: Iterable[Scored], order: Order | None) -> list[Scored]:
    """Merge the hits of several searches that had this order."""
    if order is None:
        return sorted(hits, key=lambda hit: -hit.score)
    sign = -1 if order.descending else 1
    return sorted(hits, key=lambda hit: (hit.order_value is None, sign * (hit.order_value or 0)))


class Reader(Protocol):
    """The index as one search sees it. A page and its copies count as one result, unless `fold` is off."""

    def opened(self) -> object:
        """An object that identifies the open index. It stays the same while an embedded index's files are unchanged."""

    def is_empty(self) -> bool:
        """Whether the index holds no page at all now."""

    def languages(self) -> tuple[str, ...]:
        """The languages of all pages, hidden ones included, the commonest first. Chinese is also listed by script."""

    def boosted_by(self, field: str | None) -> "Reader":
        """A reader of the same index that multiplies scores by this field in place of `boost`, or by nothing if it is
        None.
        """

    def ahead(self, look_up: Callable[[], T]) -> AbstractContextManager[Callable[[], T]]:
        """Give a function that gives the result of a look-up, which runs at most once, and within the block.

        It is for one that will probably be needed. A cluster is asked at once, and an embedded index only on demand.
        """

    def top(self, query: Query, limit: int) -> dict[int, float]:
        """The ids and scores of the best pages. Nothing is loaded, counted or folded."""

    def find(self, query: Query, limit: int, offset: int = 0, order: Order | None = None, fold: bool = True) -> Found:
        """Search, with one hit for each result.

        Score = the query's own score × the page's boost. Of a result's pages, the first in order is given.
        """

    def sample(self, query: Query, limit: int) -> list[Scored]:
        """The best pages, at less cost than `find`: nothing is counted or folded."""

    def originals(self, query: Query, limit: int) -> dict[int, int]:
        """For each of the best matching copies, by id, the id of its original."""

    def scores(self, queries: Sequence[Query], ids: Sequence[int]) -> list[dict[int, float]]:
        """For each query, the scores of those of the pages that match it."""

    def facets(self, query: Query, fields: Sequence[str]) -> dict[str, dict[str, int]]:
        """For each field, the number of results that have each of its commonest values."""

    def pages_per_result(self, query: Query, results: Sequence[int]) -> dict[int, int]:
        """How many pages of each of these results match. A result that has only one may be left out."""

    def counts(self, queries: Sequence[Query], within: Query) -> list[int]:
        """For each query, the number of pages that match both it and `within`."""

    def have_matches(self, queries: Sequence[Query], within: Query) -> list[bool]:
        """For each query, whether any page matches both it and `within`. It costs less than `counts`."""

    def possible_words(self, words: Collection[str], within: Query) -> set[str]:
        """Those of the words that may be exact tokens of a body or a title, in a page that matches `within`.

        It costs much less than a search, and may keep words that only hidden pages hold, or that none does.
        """

    def spelt_like(self, word: str, edits: int, within: Query) -> set[str]:
        """Exact tokens at most 1 or 2 edits from the word: those of pages in `within`, and maybe of hidden ones."""


class Writer(Protocol):
    def write(self, documents: Sequence[IndexDocument], deletions: Sequence[int]) -> dict[int, str]:
        """Add or replace documents, and delete others by id. Gives the ids that were rejected, with the causes.

        A document may be rejected one call late. A call with no documents leaves no rejection unreported.
        """

    def commit(self) -> None:
        """Make all that was written durable and searchable."""


class Backend(Protocol):
    def identity(self) -> str | None:
        """An id of the live index, which changes with each rebuild.

        None if the index is missing, outdated or damaged.
        """

    def commits(self) -> dict[str, int]:
        """For each folder of an embedded index, a number that rises with each commit.

        It shows when an old copy was restored.
        """

    def writer(self, pages: int = 0) -> AbstractContextManager[Writer]:
        """Write about so many pages to the live index, which is created if there is none. A clean exit commits."""

    def rebuild(self, pages: int = 0) -> AbstractContextManager[Writer]:
        """Write to a new index beside the live one. A clean exit commits it and swaps it in."""

    def restrict(self, page_ids: Sequence[int], groups: Mapping[int, Sequence[str]]) -> None:
        """Hide pages from programs that read the index directly, and tell them the groups of sites, given by id.

        This covers the live index and one that is being built. A site with no groups is hidden from everyone.
        """

    def reader(self, generation: str | None = None) -> Reader | None:
        """Open the index for searching. None if there is no index. Raises BrokenIndex if it is damaged or outdated.

        `generation` is the store's name for the index's latest commit. While it stays the same, a backend may reuse
        what it has learned about the index.
        """

    def verify(self) -> None:
        """Check all that the index has stored, and raise BrokenIndex if any of it is damaged."""

    def count(self) -> int: ...

    def stale(self) -> int:
        """The number of replaced and deleted documents that still count in BM25's statistics. A rebuild leaves none."""

    def describe(self) -> str:
        """Where the index is, with no secret."""

    def close(self) -> None: ...
