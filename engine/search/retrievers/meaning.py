"""Finds the pages that mean what the query means, by the vectors of their passages."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from engine.errors import BadInput, Unavailable
from engine.index.ranking_profile import Profile
from engine.index.vectors.lazy_search import LazyVectorSearch
from engine.index.vectors.model_choice import model_id
from engine.search.retrievers.interface import CANDIDATES, Candidates, Search
from engine.store.database import Connection, Store
from engine.store.indexing import vectors
from engine.text.query_kind import QueryKind

if TYPE_CHECKING:
    from engine.index.vectors.vector_index import Nearness
    from engine.index.vectors.vector_search import VectorQuery

PASSAGES = 600  # the nearest, from whose pages the candidates are taken
MOST_FILTERED = 10_000  # pages of a filter that are listed for the vector index; a cluster lists no more


class MeaningRetriever:
    def __init__(self, store: Store, profile: Profile) -> None:
        self._store, self._weights = store, profile.meaning
        self._model = model_id(store.settings)
        self._vectors = LazyVectorSearch(store)

    def state(self, db: Connection) -> Hashable:
        return self._model and (vectors.version(db), self._vectors.state())

    def warm_up(self) -> None:
        if self._has_vectors():
            self._vectors.warm_up()

    def retrieve(self, search: Search) -> Candidates | None:
        if search.mode == "meaning":
            return self._candidates(search, self._required_query(search.plan.text), share=0)
        shares = {QueryKind.QUESTION: self._weights.question, QueryKind.KEYWORDS: self._weights.keywords}
        if not ((share := shares.get(search.plan.kind)) and self._has_vectors()):
            return None
        query = self._vectors.query_if_possible(search.plan.text)
        return self._candidates(search, query, share) if query else None

    def _required_query(self, text: str) -> "VectorQuery":
        if self._model is None:
            raise BadInput("Search by meaning is off. Unset ORBWEAVE_EMBEDDING_MODEL, or name a model in it.")
        if not self._has_vectors():
            raise Unavailable("No page has vectors yet, so none can be found by meaning. Run `orbweave embed`.")
        return self._vectors.query(text)

    def _has_vectors(self) -> bool:
        if self._model is None:
            return False
        with self._store.read() as db:
            return vectors.has_vectors(db, self._model)

    def _candidates(self, search: Search, query: "VectorQuery", share: float) -> Candidates | None:
        words = search.word_matches if search.mode == "auto" else {}
        nearness = query.compare({*_nearest_allowed(search, query), *words})
        if not any(near.best > query.chance for near in nearness.values()):
            return None
        scores = _scaled({page_id: self._page_score(near) for page_id, near in nearness.items()}, query.chance)
        passages = {page_id: near.span for page_id, near in nearness.items() if near.best > query.chance}
        return Candidates(share, _with_unembedded_pages(scores, words), passages)

    def _page_score(self, near: "Nearness") -> float:
        """A long page has some passage near any query, so its opening and the page as a whole count too."""
        first, whole = self._weights.first_passage, self._weights.whole_page
        return (near.best + first * near.first + whole * near.whole) / (1 + first + whole)


def _nearest_allowed(search: Search, query: "VectorQuery") -> list[int]:
    """The nearest pages that the searcher may see and that pass the filters."""
    nearest = query.nearest_pages(PASSAGES, site_id=search.visibility.site_ids)
    allowed = search.allowed(nearest)
    if len(allowed) < min(CANDIDATES, len(nearest)):
        # The filters have refused most of the nearest pages, so look among the pages that pass them.
        passing = search.reader.top(search.plan.scope, MOST_FILTERED)
        nearest = query.nearest_pages(PASSAGES, page_id=allowed | passing.keys())
        allowed = set(nearest)
    return [page_id for page_id in nearest if page_id in allowed][: 2 * CANDIDATES]


def _scaled(scores: dict[int, float], chance: float) -> dict[int, float]:
    """The best page gets 1, and the first that is no longer a candidate gets 0."""
    ranked = sorted(scores.values(), reverse=True)
    low = ranked[CANDIDATES] if len(ranked) > CANDIDATES else min(chance, ranked[-1] - 0.01)
    return {page_id: max(score - low, 0) / max(ranked[0] - low, 1e-6) for page_id, score in scores.items()}


def _with_unembedded_pages(scores: dict[int, float], words: dict[int, float]) -> dict[int, float]:
    """Keeps a half-embedded site from ranking worse than by its words.

    A page with no vectors gets its word score in place of one for meaning. And the more of the word matches lack
    vectors, the less it says that some other page is the nearest, so the other pages move toward theirs too.
    """
    if not any(words.values()):
        return scores
    best = max(words.values())
    trust = (sum(score for page_id, score in words.items() if page_id in scores) / sum(words.values())) ** 2
    by_words = {page_id: words.get(page_id, 0) / best for page_id in (*words, *scores)}
    return {page_id: own + trust * (scores.get(page_id, own) - own) for page_id, own in by_words.items()}
