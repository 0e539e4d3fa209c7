"""Finds the pages that mean what the query means, by the vectors of their passages."""

import logging
import threading
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, NamedTuple

from engine.errors import BadInput, Unavailable
from engine.index.ranking_profile import Profile
from engine.index.vectors.lazy_search import LazyVectorSearch
from engine.index.vectors.model_choice import MEANING_IS_OFF, chosen_models
from engine.search.query_plan import every_word
from engine.search.results import Span
from engine.search.retrievers.interface import CANDIDATES, Candidates, Closeness, Retriever, Search
from engine.store.database import Connection, Store
from engine.store.indexing import vectors
from engine.text.query_kind import QueryKind
from engine.text.stop_words import is_english
from engine.workers.threads import ahead, each

if TYPE_CHECKING:
    from engine.index.vectors.vector_search import VectorQuery
    from engine.index.vectors.vector_shard import Nearness

PASSAGES = 600  # the nearest, from whose pages the candidates are taken
NEAREST_PAGES = 2 * CANDIDATES  # that each model has compared with the query as whole pages
LEADERS = 4  # the pages whose passages are fed back into the query
MOST_FILTERED = 10_000  # pages of a filter that are listed for the vector index; a cluster lists no more


class _Nearest(NamedTuple):
    """The pages that are nearest to the query of one model."""

    query: "VectorQuery"
    page_ids: list[int]


class _Judged(NamedTuple):
    """One embedding model's scores for the candidate pages that it has vectors of."""

    scores: dict[int, float]  # from 0 to 1
    passages: dict[int, Span]  # of the pages that are nearer than chance


class MeaningRetriever(Retriever):
    def __init__(self, store: Store, profile: Profile) -> None:
        super().__init__(store, profile)
        self._weights = profile.meaning
        choice = chosen_models(store.settings)
        self._searches = [LazyVectorSearch(store, model) for model in choice.models] if choice else []
        self._failing = self._has_any_vectors = False
        self._reporting = threading.Lock()

    def state(self, db: Connection) -> Hashable:
        if not self._searches:
            return None
        self._has_any_vectors = bool(version := vectors.version(db))
        return version, *(search.state() for search in self._searches)

    def warm_up(self) -> None:
        for model in self._searches:
            self._possible_query(model, "Is this model ready?")

    def retrieve(self, search: Search) -> Candidates | None:
        text = search.plan.text
        is_usable = self._has_any_vectors and (self._weights.keywords or self._weights.question)
        if search.mode == "auto" and (search.plan.kind is QueryKind.LOOK_UP or not is_usable):
            return None
        models = self._models_for(text)
        if search.mode == "auto":
            # The words are matched while the models run.
            with ahead(lambda: (self._share(search), search.word_matches)) as by_words:
                found = each(lambda model: _nearest(search, self._possible_query(model, text)), models)
                nearest, (share, words) = _allowed(search, found), by_words()
            if not share:
                return None
        elif not models:
            raise BadInput(MEANING_IS_OFF)
        elif not any(queries := [model.query(text) for model in models]):
            raise Unavailable("No page has vectors yet, so none can be found by meaning. Run `orbweave embed`.")
        else:
            nearest = _allowed(search, [_nearest(search, query) for query in queries])
            share, words = self._share(search), {}
        judged = self._judge(nearest, words)
        if not judged.passages:
            return None
        return Candidates(share, _with_unembedded_pages(judged.scores, words), judged.passages)

    def _share(self, search: Search) -> float:
        """The share of the score that meaning gets. Keywords get a question's share if no page holds all of them."""
        plan = search.plan
        if plan.kind is QueryKind.KEYWORDS and search.reader.have_matches([every_word(plan.readings)], plan.scope)[0]:
            return self._weights.keywords
        return self._weights.question

    def closeness(self, text: str, page_ids: Collection[int]) -> Closeness:
        """How near each passage is to a query.

        The English model scores the pages that it has, and the general one the rest.
        """
        found: Closeness = {}
        for model in reversed(self._models_for(text)):
            waiting = set(page_ids) - {page_id for page_id, _ in found}
            if waiting and (query := self._possible_query(model, text)):
                found |= query.closeness(waiting)
        return found

    def _models_for(self, text: str) -> list[LazyVectorSearch]:
        return self._searches if is_english(text) else self._searches[:1]

    def _possible_query(self, model: LazyVectorSearch, text: str) -> "VectorQuery | None":
        """Embed the query, if the model works. An outage is logged once, however many searches meet it."""
        query = model.query_if_possible(text)
        with self._reporting:
            failure = next((one.failure for one in self._searches if one.failure), None)
            if failure and not self._failing:
                logging.getLogger("orbweave").warning("%s Searching by words.", failure)
            self._failing = failure is not None
        return query

    def _judge(self, nearest: list[_Nearest], words: dict[int, float]) -> _Judged:
        candidates = set(words).union(*(one.page_ids for one in nearest))
        judged = _Judged({}, {})
        current = nearest[0].query.current(candidates) if nearest else []
        for query, _ in nearest:
            nearness = query.compare(current)
            passages = {page_id: near.span for page_id, near in nearness.items() if near.best > query.chance}
            scores = self._scores(query, nearness)
            if self._weights.feedback and len(passages) > CANDIDATES:
                # Pseudo-relevance feedback: pages that are like the best few are likely answers too.
                leaders = [nearness[page_id] for page_id in _leaders(scores, words)]
                scores = self._scores(query, query.moved_toward(leaders, self._weights.feedback).compare(current))
            scores = {page_id: score * (page_id in passages or page_id in words) for page_id, score in scores.items()}
            judged = _refined(judged, _Judged(scores, passages))
        return judged

    def _scores(self, query: "VectorQuery", nearness: dict[int, "Nearness"]) -> dict[int, float]:
        return _scaled({page_id: self._page_score(near) for page_id, near in nearness.items()}, query.chance)

    def _page_score(self, near: "Nearness") -> float:
        """A page's score for meaning.

        Its first passage and its mean count too, as a long page has a passage near any query.
        """
        first, whole = self._weights.first_passage, self._weights.whole_page
        return (near.best + first * near.first + whole * near.whole) / (1 + first + whole)


def _nearest(search: Search, query: "VectorQuery | None") -> _Nearest | None:
    if query is None:
        return None
    return _Nearest(query, query.nearest_pages(PASSAGES, CANDIDATES, site_ids=search.visibility.site_ids))


def _allowed(search: Search, possible: list[_Nearest | None]) -> list[_Nearest]:
    """For each model that works, the nearest pages that the searcher may see and that pass the filters."""
    found, narrowed = list(filter(None, possible)), []
    allowed = search.allowed(list({page_id for one in found for page_id in one.page_ids[:NEAREST_PAGES]}))
    short = (one.page_ids for one in found if not allowed.issuperset(one.page_ids[:NEAREST_PAGES]))
    allowed |= search.allowed(list({page_id for page_ids in short for page_id in page_ids[NEAREST_PAGES:]}))
    for query, page_ids in found:
        kept = [page_id for page_id in page_ids if page_id in allowed]
        if len(kept) < min(CANDIDATES, len(page_ids)):
            # The filters have refused most of the nearest pages, so look among the pages that pass them.
            passing = search.reader.top(search.plan.scope, MOST_FILTERED)
            kept = query.nearest_pages(PASSAGES, CANDIDATES, page_ids={*kept, *passing})
        narrowed.append(_Nearest(query, kept[:NEAREST_PAGES]))
    return narrowed


def _leaders(scores: dict[int, float], words: dict[int, float]) -> list[int]:
    """The pages that do best by meaning and by words together."""
    best = max(words.values(), default=0) or 1
    return sorted(scores, key=lambda page_id: -scores[page_id] - words.get(page_id, 0) / best)[:LEADERS]


def _scaled(scores: dict[int, float], chance: float) -> dict[int, float]:
    """Scale scores to between 0 and 1: the best page gets 1, and the first page below the candidates gets 0."""
    if not (ranked := sorted(scores.values(), reverse=True)):
        return {}
    low = ranked[CANDIDATES] if len(ranked) > CANDIDATES else min(chance, ranked[-1] - 0.01)
    return {page_id: max(score - low, 0) / max(ranked[0] - low, 1e-6) for page_id, score in scores.items()}


def _refined(general: _Judged, english: _Judged) -> _Judged:
    """Merge both models' scores.

    The English model orders English pages, and the general one places them among the rest.
    """
    if not english.passages:
        return general
    rivals = any(general.scores[page_id] for page_id in general.scores.keys() - english.scores.keys())
    best_english = max((general.scores.get(page_id, 0) for page_id in english.scores), default=1) if rivals else 1
    scores = general.scores | {page_id: score * best_english for page_id, score in english.scores.items()}
    return _Judged(scores, general.passages | english.passages)


def _with_unembedded_pages(scores: dict[int, float], words: dict[int, float]) -> dict[int, float]:
    """Adjust the scores while some pages have no vectors, so that ranking is no worse than by words alone.

    A page with no vectors gets its word score in place of a score for meaning. The more word matches lack vectors, the
    more the other pages' scores also move toward their word scores.
    """
    if not any(words.values()):
        return scores
    best = max(words.values())
    trust = (sum(score for page_id, score in words.items() if page_id in scores) / sum(words.values())) ** 2
    by_words = {page_id: words.get(page_id, 0) / best for page_id in (*words, *scores)}
    return {page_id: own + trust * (scores.get(page_id, own) - own) for page_id, own in by_words.items()}
