"""From a request to its results."""

import logging
import time
from dataclasses import replace
from typing import get_args

from engine.errors import BadInput, unknown
from engine.index import integrity
from engine.index.backend import Backend, Reader, Scored, open_backend
from engine.index.fields.registry import FACETS
from engine.index.ranking_profile import Profile, load_profile
from engine.search import completion
from engine.search.cache import ResultCache
from engine.search.explanation import explain
from engine.search.highlighting import Marker, marker
from engine.search.index_recovery import IndexRecovery
from engine.search.query_plan import Plan, plan
from engine.search.results import FacetValue, Hit, Results, SearchRequest, Sort
from engine.search.selection import Selection, result_of, select
from engine.search.snippets import in_reading_order, snippet
from engine.search.spelling import Suggestion, suggest
from engine.search.visibility import Visibility, VisibilityCheck
from engine.store import facts
from engine.store.database import Store
from engine.store.users import pins
from engine.store.users.pins import Pin
from engine.text.dictionary import Dictionary
from engine.text.files import read_lines
from engine.timestamps import iso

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
        self._words: tuple[object, Dictionary] = (None, Dictionary())

    def search(self, request: SearchRequest) -> Results:
        return self._recovery.run(lambda: self._search(request))

    def complete(self, prefix: str, groups: tuple[str, ...] | None, limit: int = 8) -> list[str]:
        return self._recovery.run(lambda: self._complete(prefix, groups, limit))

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
        dictionary = self._dictionary()
        key = request, generation, visibility, pinned, dictionary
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
        planned = plan(request, visibility, self._profile, dictionary, pinned)
        as_typed = request.similar_to is not None or planned.address
        if not as_typed and (suggestion := suggest(reader, dictionary, request.query, planned)):
            results.suggestion = suggestion.query
            if request.autocorrect and _needs(suggestion, reader, request, planned, pinned):
                request, results.corrected = replace(request, query=suggestion.query), True
                with self._store.read() as db:
                    pinned = pins.active(db, request.query, time.time())
                planned = plan(request, visibility, self._profile, dictionary, pinned)
        selection = select(reader, request, planned, pinned)
        if not selection.total and planned.readings:
            planned = plan(request, visibility, self._profile, dictionary, pinned, media=True)
            selection = select(reader, request, planned, pinned)
        results.total = selection.total
        results.hits = self._hits(reader, request, planned, selection) if selection.hits else []
        if request.facets:
            results.facets = _facets(reader, selection)
            results.related = completion.related(reader, dictionary, planned, results.hits)
        return results

    def _hits(self, reader: Reader, request: SearchRequest, planned: Plan, selection: Selection) -> list[Hit]:
        best = max(hit.score for hit in selection.hits)
        if request.page > 1 or request.sort != "relevance":
            best = max([best, *(hit.score for hit in reader.sample(planned.query, 1))])
        words = marker(" ".join(planned.readings))
        hits = [_hit(scored, words, best) for scored in selection.hits]
        for hit, result in zip(hits, map(result_of, selection.hits), strict=True):
            hit.similar, hit.pinned = selection.sizes.get(result, 1) - 1, hit.id in selection.pinned
        if request.explain:
            for hit, explanation in zip(hits, explain(reader, self._profile, planned, selection.hits), strict=True):
                hit.explanation = explanation
        return hits


def _checked(request: SearchRequest) -> SearchRequest:
    if len(request.query) > MAX_QUERY_LENGTH:
        raise BadInput(f"The query is too long: it may have {MAX_QUERY_LENGTH} characters.")
    if request.sort not in get_args(Sort):
        raise BadInput(unknown("sort", request.sort, get_args(Sort)))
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


def _hit(scored: Scored, words: Marker, best: float) -> Hit:
    page, score = scored.page, scored.score
    passage = snippet(page, scored.stretches, words)
    title = in_reading_order(page.title) or page.url
    linkable = passage.fragment and "#" not in page.url
    return Hit(
        id=page.id,
        url=page.url,
        title=title,
        snippet=passage.text,
        highlights=passage.highlights,
        title_highlights=words.spans(title),
        section_url=f"{page.url}#{passage.fragment}" if linkable else None,
        score=score if page.site_weight else 0.0,
        relevance=round(score / best, 4) if best and page.site_weight else 0.0,
        site=page.site,
        category=page.category,
        language=page.language,
        kind=page.kind,
        filetype=page.filetype,
        content_type=page.content_type,
        encoding=page.encoding,
        size=page.size,
        modified=iso(page.modified),
        fields=page.fields,
        archived=not page.noarchive,
    )


def _facets(reader: Reader, selection: Selection) -> dict[str, list[FacetValue]]:
    return {
        field: [FacetValue(value, counts[value]) for value in sorted(counts, key=lambda value: (-counts[value], value))]
        for field, counts in reader.facets(selection.query, FACETS).items()
    }
