"""From a request to its results."""

import logging
import time
from dataclasses import replace
from typing import get_args

from engine.errors import BadInput, unknown
from engine.index import integrity
from engine.index.backend import Backend, Reader
from engine.index.backend_choice import open_backend
from engine.index.fields.registry import FACETS
from engine.index.ranking_profile import Profile, load_profile
from engine.search import completion
from engine.search.cache import ResultCache
from engine.search.folding import count_facets
from engine.search.fusion import fuse
from engine.search.hits import present_hits
from engine.search.index_recovery import IndexRecovery
from engine.search.query_plan import Plan, plan
from engine.search.results import FacetValue, Mode, Results, SearchRequest, Sort
from engine.search.retrievers.interface import Search
from engine.search.retrievers.registry import RETRIEVERS
from engine.search.selection import Selection, select
from engine.search.spelling import Suggestion, suggest
from engine.search.visibility import Visibility, VisibilityCheck
from engine.store import facts
from engine.store.database import Store
from engine.store.users import pins
from engine.store.users.pins import Pin
from engine.text.dictionary import Dictionary
from engine.text.files import read_lines

MAX_QUERY_LENGTH = 500
MAX_LIMIT = 1000
MAX_DEPTH = 10_000  # a cluster gives no more
CACHED_LIMIT = 50
WORDS_FILE = "words.txt"


class Searcher:
    """Thread-safe and long-lived. It sees each new commit, pin and words file, and keeps its profile for life."""

    def __init__(
        self,
        store: Store,
        profile: Profile | None = None,
        backend: Backend | None = None,
        *,
        rebuild_patience: float | None = None,
    ) -> None:
        """A search rebuilds a broken index, and waits for that at most `rebuild_patience` seconds."""
        self._store = store
        self._profile = profile or load_profile(store.settings)
        self._backend = backend or open_backend(store.settings)
        self._on_own_index = backend is None
        self._recovery = IndexRecovery(store, rebuild_patience)
        self._cache = ResultCache(store.settings.cache_size)
        self._visibility = VisibilityCheck(store)
        self._retrievers = {name: make(store, self._profile) for name, make in RETRIEVERS.items()}
        self._words: tuple[object, Dictionary] = (None, Dictionary())

    def search(self, request: SearchRequest) -> Results:
        return self._recovery.run(lambda: self._search(request))

    def complete(self, prefix: str, groups: tuple[str, ...] | None, limit: int = 8) -> list[str]:
        return self._recovery.run(lambda: self._complete(prefix, groups, limit))

    def warm_up(self) -> None:
        """Load what the first question would otherwise wait for. Searches go on meanwhile."""
        for retriever in self._retrievers.values():
            retriever.warm_up()

    def close(self) -> None:
        self._backend.close()

    def _search(self, request: SearchRequest) -> Results:
        started = time.perf_counter()
        request = _checked(request)
        # Read before the index is, so that no result is kept under a generation that is newer than itself.
        with self._store.read() as db:
            generation = str(facts.get(db, "index_generation"))
            pinned = pins.active(db, request.query, time.time())
            visibility = self._visibility.for_groups(db, request.groups)
            states = tuple(retriever.state(db) for retriever in self._retrievers.values())
        dictionary = self._dictionary()
        key = request, generation, visibility, pinned, dictionary, states
        if not (results := self._cache.get(key)):
            results = self._answer(request, visibility, dictionary, pinned)
            if not results.total and self._on_own_index:
                integrity.check_present(self._store, self._backend)  # "no results" must not mean "no index"
            if request.page == 1 and request.limit <= CACHED_LIMIT and not results.corrected:
                self._cache.put(key, results)
        results.took_ms = round((time.perf_counter() - started) * 1000, 2)
        return results

    def _complete(self, prefix: str, groups: tuple[str, ...] | None, limit: int) -> list[str]:
        typed = _checked(SearchRequest(prefix, limit=limit)).query
        with self._store.read() as db:
            visible = self._visibility.for_groups(db, groups).where()
        reader = self._backend.reader()
        return completion.complete(reader, self._dictionary(), typed, visible, limit) if reader else []

    def _dictionary(self) -> Dictionary:
        path = self._store.settings.home / WORDS_FILE
        version = (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
        if version != self._words[0]:
            try:
                self._words = version, Dictionary(read_lines(path) if version else ())
            except BadInput as error:
                # A slip in this file must not stop everyone's searches.
                logging.getLogger("orbweave").warning("%s Searching without it.", error)
                self._words = version, Dictionary()
        return self._words[1]

    def _answer(
        self, request: SearchRequest, visibility: Visibility, dictionary: Dictionary, pinned: tuple[Pin, ...]
    ) -> Results:
        results = Results(request.query, 0, 0.0, page=request.page, limit=request.limit)
        if not (reader := self._backend.reader()):
            return results
        planned = self._plan(reader, request, visibility, dictionary, pinned)
        as_typed = request.similar_to is not None or planned.address or request.mode == "meaning"
        if not as_typed and (suggestion := suggest(reader, dictionary, request.query, planned)):
            results.suggestion = suggestion.query
            if request.autocorrect and _needs(suggestion, reader, request, planned, pinned):
                request, results.corrected = replace(request, query=suggestion.query), True
                with self._store.read() as db:
                    pinned = pins.active(db, request.query, time.time())
                planned = self._plan(reader, request, visibility, dictionary, pinned)
        reader = reader.boosted_by(planned.boost_field)
        selection = select(reader, request, planned, pinned)
        if not selection.total and planned.readings and request.mode != "meaning":
            planned = self._plan(reader, request, visibility, dictionary, pinned, media=True)
            selection = select(reader, request, planned, pinned)
        results.total = selection.total
        results.hits = present_hits(reader, request, planned, selection) if selection.hits else []
        if request.facets:
            results.facets = _facets(reader, selection)
            results.related = completion.related(reader, dictionary, planned, results.hits)
        return results

    def _plan(
        self,
        reader: Reader,
        request: SearchRequest,
        visibility: Visibility,
        dictionary: Dictionary,
        pinned: tuple[Pin, ...],
        media: bool = False,
    ) -> Plan:
        planned = plan(request, visibility, self._profile, dictionary, reader, pinned, media)
        if request.similar_to is not None:
            return planned
        return fuse(Search(planned, request.mode, visibility, reader.boosted_by(None)), self._retrievers)


def _checked(request: SearchRequest) -> SearchRequest:
    if len(request.query) > MAX_QUERY_LENGTH:
        raise BadInput(f"The query is too long: it may have {MAX_QUERY_LENGTH} characters.")
    if request.sort not in get_args(Sort):
        raise BadInput(unknown("sort", request.sort, get_args(Sort)))
    if request.mode not in get_args(Mode):
        raise BadInput(unknown("mode", request.mode, get_args(Mode)))
    if not 1 <= request.limit <= MAX_LIMIT:
        raise BadInput(f"Bad limit {request.limit}: it should be from 1 to {MAX_LIMIT}.")
    if not 1 <= request.page <= MAX_DEPTH // request.limit:
        raise BadInput(f"Bad page {request.page}: it should be from 1 to {MAX_DEPTH // request.limit}.")
    if not 0 <= (request.similar_to or 0) < 2**63:
        raise BadInput(f"There is no page with the id {request.similar_to}.")
    # A command line in another encoding gives lone surrogates, which no library takes.
    texts = {name: getattr(request, name) for name in ("query", "site", "category", "language", "filetype")}
    return replace(request, **{name: text.encode(errors="replace").decode() for name, text in texts.items() if text})


def _needs(
    suggestion: Suggestion, reader: Reader, request: SearchRequest, planned: Plan, pinned: tuple[Pin, ...]
) -> bool:
    # A pin or a synonym shows that the operator knows the words, though no page holds them.
    if pinned or min(planned.readings.values()) < 1:
        return not select(reader, request, planned, pinned).total
    return suggestion.mends or not reader.counts([planned.query], planned.visible)[0]


def _facets(reader: Reader, selection: Selection) -> dict[str, list[FacetValue]]:
    return {
        field: [FacetValue(value, counts[value]) for value in sorted(counts, key=lambda value: (-counts[value], value))]
        for field, counts in count_facets(reader, selection.queries, FACETS).items()
    }
