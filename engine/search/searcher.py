"""The entry point of searches. It keeps what they share, and gives each the store's and the index's present state."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from engine.index import integrity
from engine.index.backend import Backend, Reader
from engine.index.backend_choice import open_backend
from engine.index.ranking_profile import Profile, load_profile
from engine.search import query_parser
from engine.search.cache import ResultCache
from engine.search.facet_filters import Fields
from engine.search.index_recovery import IndexRecovery
from engine.search.known_fields import SORTS, KnownFields, order_of
from engine.search.request_limits import checked
from engine.search.results import Results, SearchRequest
from engine.search.retrievers.interface import Closeness
from engine.search.retrievers.registry import RETRIEVERS
from engine.search.search_steps import SearchSteps
from engine.search.site_suffixes import SiteSuffixes
from engine.search.visibility import Groups, Visibility, VisibilityCheck
from engine.search.word_weights import WordWeights, weigh_words
from engine.search.words_file import WordsFile
from engine.store.database import Store
from engine.store.indexing import search_state
from engine.store.indexing.search_state import SearchState
from engine.store.users import pins
from engine.text.dictionary import Dictionary

CACHED_LIMIT = 50

T = TypeVar("T")


class Searcher:
    """Runs searches, from any thread.

    It sees new commits, pins and words files, but never reloads its ranking profile.
    """

    def __init__(
        self,
        store: Store,
        profile: Profile | None = None,
        backend: Backend | None = None,
        *,
        rebuild_patience: float | None = None,
    ) -> None:
        """Set up searching over a store's index.

        A search rebuilds a broken index, and waits for that at most `rebuild_patience` seconds.
        """
        self._store = store
        self._profile = profile or load_profile(store.settings)
        self._backend = backend or open_backend(store.settings)
        self._on_own_index = backend is None
        self._latest: object = None  # the open index that `check_latest` has passed
        self._present: str | None = None  # the generation in which it has passed `check_present`
        self._recovery = IndexRecovery(store, rebuild_patience)
        self._cache = ResultCache(store.settings.cache_size)
        self._visibility = VisibilityCheck(store)
        self._known_fields = KnownFields(store)
        self._suffixes = SiteSuffixes(store)
        self._retrievers = {name: make(store, self._profile) for name, make in RETRIEVERS.items()}
        self._words = WordsFile(store.settings.home)

    def search(self, request: SearchRequest) -> Results:
        return self._recovery.run(lambda: self._search(request))

    def complete(
        self, prefix: str, groups: tuple[str, ...] | None, limit: int = 8, within: SearchRequest | None = None
    ) -> list[str]:
        """Complete a query, using only the pages that pass the filters of `within`."""
        request = replace(within or SearchRequest(), query=prefix, groups=groups, limit=limit, page=1)
        return self._recovery.run(lambda: self._complete(checked(request)))

    def fields(self, groups: tuple[str, ...] | None) -> Fields:
        """The fields that some page of these groups has."""
        state, visibility = self._state(groups)
        return self.inspect(lambda reader: self._known_fields.of(reader, state.generation, visibility)) or {}

    def word_weights(self, request: SearchRequest) -> WordWeights:
        """The weight of each query word, from its rarity among the pages that the searcher may see."""
        query = checked(request).query
        fields = self.fields(request.groups) if _may_use_fields(request) else {}
        text = query_parser.scored_text(query_parser.parse(query, fields))
        visible = self._state(request.groups)[1].where()
        return self.inspect(lambda reader: weigh_words(reader, visible, text)) or WordWeights(text, {})

    def closeness(self, text: str, page_ids: Collection[int]) -> Closeness:
        """How near in meaning the passages of these pages are to a text. The caller checks who may see them."""
        return self._retrievers["meaning"].closeness(text, page_ids)

    def inspect(self, read: Callable[[Reader], T]) -> T | None:
        """Read the index directly, hidden pages included. None while there is no index."""
        return self._recovery.run(lambda: read(reader) if (reader := self._reader()) else None)

    def warm_up(self) -> None:
        """Load what the first question would otherwise wait for. Searches go on meanwhile."""
        for retriever in self._retrievers.values():
            retriever.warm_up()

    def close(self) -> None:
        self._backend.close()

    def _reader(self, generation: str | None = None) -> Reader | None:
        """Open the index.

        Each new commit is checked against the store, in case an old copy has been put in its place.
        """
        reader = self._backend.reader(generation)
        if reader and self._on_own_index and reader.opened() is not self._latest:
            integrity.check_latest(self._store, self._backend)
            self._latest, self._present = reader.opened(), None
        return reader

    def _search(self, request: SearchRequest) -> Results:
        started = time.perf_counter()
        request = checked(request)
        # Read before the index is, so that no result is kept under a generation that is newer than itself.
        with self._store.read() as db:
            state = search_state.read(db)
            pinned = pins.active(db, request.query, time.time()) if state.has_pins else ()
            visibility = self._visibility.for_groups(db, state, request.groups)
            retriever_states = tuple(retriever.state(db) for retriever in self._retrievers.values())
        dictionary = self._words.dictionary()
        key = request, state.generation, visibility, pinned, dictionary, retriever_states
        if not (results := self._cache.get(key)):
            if steps := self._steps(request, state, visibility, dictionary):
                results = steps.results(request, pinned)
            else:
                order_of(request.sort, {})  # a wrong order is refused even so
                results = Results(request.query, 0, 0.0, page=request.page, limit=request.limit)
            if not results.total and self._on_own_index:
                self._check_present(steps.reader if steps else None, state.generation)
                if not steps and self._backend.reader():
                    return self._search(request)  # a rebuild has ended meanwhile
            if request.page == 1 and request.limit <= CACHED_LIMIT and not results.corrected:
                self._cache.put(key, results)
        results.took_ms = round((time.perf_counter() - started) * 1000, 2)
        return results

    def _check_present(self, reader: Reader | None, generation: str) -> None:
        """Make sure that "no results" doesn't mean "no index". A commit that has pages is checked only once."""
        if not reader or generation != self._present or reader.is_empty():
            integrity.check_present(self._store, self._backend)
            self._present = generation

    def _complete(self, request: SearchRequest) -> list[str]:
        steps = self._steps(request, *self._state(request.groups), self._words.dictionary())
        return steps.completions(request) if steps else []

    def _state(self, groups: Groups) -> tuple[SearchState, Visibility]:
        with self._store.read() as db:
            state = search_state.read(db)
            return state, self._visibility.for_groups(db, state, groups)

    def _steps(
        self, request: SearchRequest, state: SearchState, visibility: Visibility, dictionary: Dictionary
    ) -> SearchSteps | None:
        """Gather the state for one search. None while there is no index."""
        if not (reader := self._reader(state.generation)):
            return None
        fields = self._known_fields.of(reader, state.generation, visibility) if _may_use_fields(request) else {}
        return SearchSteps(
            self._store, self._profile, self._retrievers, self._suffixes, state, reader, visibility, dictionary, fields
        )


def _may_use_fields(request: SearchRequest) -> bool:
    has_colon = ":" in request.query or "：" in request.query
    return has_colon or request.facets or request.sort not in SORTS or bool(request.filters or request.category)
