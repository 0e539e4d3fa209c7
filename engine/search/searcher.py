"""Runs a search: from a request to its results."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, get_args

from engine.errors import BadInput, unknown
from engine.index import integrity
from engine.index.backend import Backend, Reader
from engine.index.backend_choice import open_backend
from engine.index.query import Query
from engine.index.ranking_profile import Profile, load_profile
from engine.search import completion, query_notices, query_parser
from engine.search.cache import ResultCache
from engine.search.facet_filters import Fields
from engine.search.facets import count_facets
from engine.search.fusion import fuse
from engine.search.hit_selection import leaves_out_pages, result_queries, select
from engine.search.hits import present_hits
from engine.search.index_recovery import IndexRecovery
from engine.search.known_fields import SORTS, KnownFields, order_of
from engine.search.query_plan import Plan, plan
from engine.search.results import Mode, Results, SearchRequest
from engine.search.retrievers.interface import Closeness, Search
from engine.search.retrievers.registry import RETRIEVERS
from engine.search.spelling import Suggestion, suggest
from engine.search.visibility import Visibility, VisibilityCheck
from engine.search.word_weights import WordWeights, weigh_words
from engine.store import facts
from engine.store.database import Store
from engine.store.users import pins
from engine.store.users.pins import Pin
from engine.text.dictionary import Dictionary
from engine.text.user_files import read_lines

MAX_QUERY_LENGTH = 500
MAX_LIMIT = 1000
MAX_DEPTH = 10_000  # a cluster gives no more
MAX_FILTERS = 50
MAX_SECTIONS = 10
CACHED_LIMIT = 50
WORDS_FILE = "words.txt"

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class _Setting:
    """The index and the other state that one search uses."""

    reader: Reader
    visibility: Visibility
    dictionary: Dictionary
    fields: Fields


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
        self._checked: object = None
        self._recovery = IndexRecovery(store, rebuild_patience)
        self._cache = ResultCache(store.settings.cache_size)
        self._visibility = VisibilityCheck(store)
        self._known_fields = KnownFields(store)
        self._retrievers = {name: make(store, self._profile) for name, make in RETRIEVERS.items()}
        self._words: tuple[object, Dictionary] = (None, Dictionary())

    def search(self, request: SearchRequest) -> Results:
        return self._recovery.run(lambda: self._search(request))

    def complete(
        self, prefix: str, groups: tuple[str, ...] | None, limit: int = 8, within: SearchRequest | None = None
    ) -> list[str]:
        """Complete a query, using only the pages that pass the filters of `within`."""
        request = replace(within or SearchRequest(), query=prefix, groups=groups, limit=limit, page=1)
        return self._recovery.run(lambda: self._complete(_checked(request)))

    def fields(self, groups: tuple[str, ...] | None) -> Fields:
        """The fields that some page of these groups has."""
        with self._store.read() as db:
            generation, visibility = str(facts.get(db, "index_generation")), self._visibility.for_groups(db, groups)
        return self.inspect(lambda reader: self._known_fields.of(reader, generation, visibility)) or {}

    def word_weights(self, request: SearchRequest) -> WordWeights:
        """The weight of each query word, from its rarity among the pages that the searcher may see."""
        query = _checked(request).query
        fields = self.fields(request.groups) if _may_use_fields(request) else {}
        text = query_parser.scored_text(query_parser.parse(query, fields))
        with self._store.read() as db:
            visible = self._visibility.for_groups(db, request.groups).where()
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
        if reader and self._on_own_index and reader.opened() is not self._checked:
            integrity.check_latest(self._store, self._backend)
            self._checked = reader.opened()
        return reader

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
            setting = self._setting(request, generation, visibility, dictionary)
            results = self._answer(request, setting, pinned)
            if not results.total and self._on_own_index:
                integrity.check_present(self._store, self._backend)  # "no results" must not mean "no index"
                if not setting and self._backend.reader():
                    return self._search(request)  # a rebuild has ended meanwhile
            if request.page == 1 and request.limit <= CACHED_LIMIT and not results.corrected:
                self._cache.put(key, results)
        results.took_ms = round((time.perf_counter() - started) * 1000, 2)
        return results

    def _complete(self, request: SearchRequest) -> list[str]:
        with self._store.read() as db:
            generation = str(facts.get(db, "index_generation"))
            visibility = self._visibility.for_groups(db, request.groups)
        if not (setting := self._setting(request, generation, visibility, self._dictionary())):
            return []
        planned = self._plan_by_words(setting, request)
        if not completion.ends_with_words(planned):
            return []
        return completion.complete(setting.reader, setting.dictionary, request.query, planned.filters, request.limit)

    def _setting(
        self, request: SearchRequest, generation: str, visibility: Visibility, dictionary: Dictionary
    ) -> _Setting | None:
        """Gather the state for one search. None while there is no index."""
        if not (reader := self._reader(generation)):
            return None
        fields = self._known_fields.of(reader, generation, visibility) if _may_use_fields(request) else {}
        return _Setting(reader, visibility, dictionary, fields)

    def _dictionary(self) -> Dictionary:
        path = self._store.settings.home / WORDS_FILE
        version = (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
        if version != self._words[0]:
            try:
                self._words = version, Dictionary(read_lines(path) if version else ())
            except BadInput as error:
                # A mistake in this file must not stop everyone's searches.
                logging.getLogger("orbweave").warning("%s Searching without it.", error)
                self._words = version, Dictionary()
        return self._words[1]

    def _answer(self, request: SearchRequest, setting: _Setting | None, pinned: tuple[Pin, ...]) -> Results:
        results = Results(request.query, 0, 0.0, page=request.page, limit=request.limit)
        if not setting:
            order_of(request.sort, {})  # a wrong order is refused even so
            return results
        reader, dictionary, media = setting.reader, setting.dictionary, False
        if request.prefix and (
            finished := completion.finish_last_word(
                reader, dictionary, request.query, self._plan_by_words(setting, request)
            )
        ):
            request, pinned = replace(request, query=finished), self._pins(finished)
            results.suggestion, results.corrected = finished, True
        planned = self._plan(setting, request, pinned)
        results.notices = query_notices.notices(request.query, planned.choices, setting.fields)
        as_typed = request.similar_to is not None or planned.address or request.mode == "meaning"
        if not (as_typed or results.corrected) and (suggestion := suggest(reader, dictionary, request.query, planned)):
            results.suggestion = suggestion.query
            if request.autocorrect and _needs(suggestion, reader, request, planned, pinned):
                request, results.corrected = replace(request, query=suggestion.query), True
                pinned = self._pins(request.query)
                planned = self._plan(setting, request, pinned)
        reader = reader.boosted_by(planned.boost_field)
        selection = select(reader, request, planned, pinned)
        if not selection.total and planned.readings and request.mode != "meaning":
            with_media = self._plan(setting, request, pinned, media=True)
            if (among_media := select(reader, request, with_media, pinned)).total:
                planned, selection, media = with_media, among_media, True
        results.total, results.all_words_only = selection.total, leaves_out_pages(reader, planned)
        results.hits = present_hits(self._store, reader, request, planned, selection) if selection.hits else []
        if request.facets:

            def results_without(facet: str) -> Sequence[Query]:
                # Retrievers look only among the pages that pass the filters, so they are asked again.
                is_fused = planned.retrieved or not selection.total
                relaxed = (
                    self._plan(setting, request, pinned, media, facet) if is_fused else planned.without_facet(facet)
                )
                return result_queries(reader, relaxed, pinned)

            chosen = planned.chosen_facets if request.similar_to is None else {}
            results.facets = count_facets(reader, setting.fields, selection.queries, chosen, results_without)
            results.related = completion.related(reader, dictionary, planned, results.hits)
        return results

    def _pins(self, query: str) -> tuple[Pin, ...]:
        with self._store.read() as db:
            return pins.active(db, query, time.time())

    def _plan_by_words(self, setting: _Setting, request: SearchRequest) -> Plan:
        """A plan for which no retriever is asked."""
        return plan(request, setting.visibility, self._profile, setting.dictionary, setting.reader, setting.fields)

    def _plan(
        self,
        setting: _Setting,
        request: SearchRequest,
        pinned: tuple[Pin, ...],
        media: bool = False,
        without_facet: str | None = None,
    ) -> Plan:
        reader, visibility = setting.reader, setting.visibility
        planned = plan(request, visibility, self._profile, setting.dictionary, reader, setting.fields, pinned, media)
        if request.similar_to is not None:
            return planned
        planned = planned.without_facet(without_facet) if without_facet else planned
        return fuse(Search(planned, request.mode, visibility, reader.boosted_by(None)), self._retrievers)


def _may_use_fields(request: SearchRequest) -> bool:
    has_colon = ":" in request.query or "：" in request.query
    return has_colon or request.facets or request.sort not in SORTS or bool(request.filters or request.category)


def _checked(request: SearchRequest) -> SearchRequest:
    if len(request.query) > MAX_QUERY_LENGTH:
        raise BadInput(f"The query is too long: it may have {MAX_QUERY_LENGTH} characters.")
    if len(request.filters) > MAX_FILTERS or any(len(one) > MAX_QUERY_LENGTH for one in request.filters):
        raise BadInput(f"A search may have {MAX_FILTERS} filters, of {MAX_QUERY_LENGTH} characters each.")
    if request.mode not in get_args(Mode):
        raise BadInput(unknown("mode", request.mode, get_args(Mode)))
    if not 1 <= request.limit <= MAX_LIMIT:
        raise BadInput(f"Bad limit {request.limit}: it should be from 1 to {MAX_LIMIT}.")
    if not 1 <= request.page <= MAX_DEPTH // request.limit:
        raise BadInput(f"Bad page {request.page}: it should be from 1 to {MAX_DEPTH // request.limit}.")
    if not 0 <= request.sections <= MAX_SECTIONS:
        raise BadInput(f"Bad sections {request.sections}: it should be from 0 to {MAX_SECTIONS}.")
    if not 0 <= (request.similar_to or 0) < 2**63:
        raise BadInput(f"There is no page with the id {request.similar_to}.")
    # A command line in another encoding gives lone surrogates, which no library takes.
    texts = {name: getattr(request, name) for name in ("query", "site", "category", "language", "filetype")}
    request = replace(request, **{name: _encodable(text) for name, text in texts.items() if text})
    return replace(request, filters=tuple(map(_encodable, request.filters)), sort=_encodable(request.sort).lower())


def _encodable(text: str) -> Any:
    return text.encode(errors="replace").decode()


def _needs(
    suggestion: Suggestion, reader: Reader, request: SearchRequest, planned: Plan, pinned: tuple[Pin, ...]
) -> bool:
    # A pin or a synonym shows that the operator knows the words, though no page holds them.
    if pinned or min(planned.readings.values()) < 1:
        return not select(reader, request, planned, pinned).total
    return suggestion.mends or not reader.counts([planned.query], planned.visible)[0]
