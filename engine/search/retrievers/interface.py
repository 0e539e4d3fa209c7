"""The interface of a retriever: its input and its result."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from engine.index.backend import Reader
from engine.index.query import Is
from engine.index.ranking_profile import Profile
from engine.search.query_plan import Plan
from engine.search.results import Mode, Span
from engine.search.visibility import Visibility
from engine.store.database import Connection, Store

CANDIDATES = 40  # pages that each way of finding contributes

# By page id and the start of a passage in its text. 0 is as near to a query as nonsense comes, and 1 is the query.
Closeness = dict[tuple[int, int], float]


@dataclass(frozen=True)
class Search:
    plan: Plan
    mode: Mode
    visibility: Visibility
    reader: Reader  # it scores by the text match alone, with no site weight or prior

    # Not a `cached_property`: before Python 3.12, all searches would wait for one lock while the index is asked.
    _word_matches: list[dict[int, float]] = field(default_factory=list, init=False)

    @property
    def word_matches(self) -> dict[int, float]:
        """The pages that match the query's words best, with their scores."""
        if not self._word_matches:
            self._word_matches.append(self.reader.top(self.plan.match, CANDIDATES))
        return self._word_matches[0]

    def allowed(self, page_ids: list[int]) -> set[int]:
        """Those of the pages that the searcher may see, and that pass the filters."""
        return (
            set(self.reader.top(self.plan.scope.also(Is("id", tuple(page_ids))), len(page_ids))) if page_ids else set()
        )


@dataclass(frozen=True, slots=True)
class Candidates:
    share: float  # of the text match, below 1; the words have the rest
    scores: dict[int, float]  # from 0 to 1, by page id
    passages: dict[int, Span] = field(default_factory=dict)  # where in its text a page matched


class Retriever:
    """A way of finding pages besides their words.

    One instance serves many threads. Privacy, filters, weights, folding and paging are applied to its pages afterwards.
    """

    def __init__(self, store: Store, profile: Profile) -> None:
        self.store, self.profile = store, profile

    def state(self, db: Connection) -> Hashable:
        """Something that changes whenever its answers may change. Cached results are kept under it."""
        return None

    def retrieve(self, search: Search) -> Candidates | None:
        """Find pages for a search. None if this retriever has nothing to add."""
        raise NotImplementedError

    def closeness(self, text: str, page_ids: Collection[int]) -> Closeness:
        """How near the passages of these pages are to a query. It leaves out those that it can't judge."""
        return {}

    def warm_up(self) -> None:
        """Load what the first search would otherwise wait for. A server calls this on a thread of its own."""
