"""The steps of one search on an open index: completion, spelling, planning, selecting, hits and facets."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from engine.index.backend import Reader
from engine.index.query import EMBEDDED, Query, Where
from engine.index.ranking_profile import Profile
from engine.search import completion, query_notices
from engine.search.facet_filters import Fields
from engine.search.facets import count_facets
from engine.search.fusion import fuse
from engine.search.hit_selection import Selection, leaves_out_pages, result_queries, select
from engine.search.hits import present_hits
from engine.search.query_plan import Plan, plan
from engine.search.results import Results, SearchRequest
from engine.search.retrievers.interface import Retriever, Search
from engine.search.site_suffixes import SiteSuffixes
from engine.search.spelling import Suggestion, suggest
from engine.search.visibility import Visibility
from engine.store.database import Store
from engine.store.indexing.search_state import SearchState
from engine.store.users import pins
from engine.store.users.pins import Pin
from engine.text.dictionary import Dictionary


@dataclass(frozen=True, slots=True)
class SearchSteps:
    """Answers one request, from the index and the other state as they were when it began."""

    store: Store
    profile: Profile
    retrievers: Mapping[str, Retriever]
    suffixes: SiteSuffixes
    state: SearchState
    reader: Reader
    visibility: Visibility
    dictionary: Dictionary
    fields: Fields

    def results(self, request: SearchRequest, pinned: tuple[Pin, ...]) -> Results:
        results = Results(request.query, 0, 0.0, page=request.page, limit=request.limit)
        reader, dictionary, media = self.reader, self.dictionary, False
        if request.prefix and (
            finished := completion.finish_last_word(reader, dictionary, request.query, self._plan_by_words(request))
        ):
            request, pinned = replace(request, query=finished), self._pins(finished)
            results.suggestion, results.corrected = finished, True
        by_words = self._plan_by_words(request, pinned)
        results.notices = query_notices.notices(request.query, by_words.choices, self.fields)
        if request.similar_to is not None or by_words.address or request.mode == "meaning" or results.corrected:
            planned, selection = self._find(request, by_words, pinned)
        else:
            suggestion, found = self._check_spelling(request, by_words, pinned)
            results.suggestion = suggestion.query if suggestion else None
            if suggestion and not found:
                request, results.corrected = replace(request, query=suggestion.query), True
                pinned = self._pins(request.query)
            planned, selection = found or self._find(request, self._plan_by_words(request, pinned), pinned)
        reader = reader.boosted_by(planned.boost_field)
        if not selection.total and planned.readings and request.mode != "meaning":
            with_media = self._plan(request, pinned, media=True)
            may_find = pinned or planned.address or request.similar_to is not None or _matches_media(reader, with_media)
            if may_find and (among_media := select(reader, request, with_media, pinned)).total:
                planned, selection, media = with_media, among_media, True
        results.total, results.all_words_only = selection.total, leaves_out_pages(reader, planned)
        if selection.hits:
            suffixes = self.suffixes.of(self.state, {hit.page.site_id for hit in selection.hits})
            results.hits = present_hits(self.store, reader, request, planned, selection, suffixes)
        if request.facets:

            def results_without(facet: str) -> Sequence[Query]:
                # Retrievers look only among the pages that pass the filters, so they are asked again.
                is_fused = planned.retrieved or not selection.total
                relaxed = self._plan(request, pinned, media, facet) if is_fused else planned.without_facet(facet)
                return result_queries(reader, relaxed, pinned)

            chosen = planned.chosen_facets if request.similar_to is None else {}
            results.facets = count_facets(reader, self.fields, selection.queries, chosen, results_without)
            results.related = completion.related(reader, dictionary, planned, results.hits)
        return results

    def completions(self, request: SearchRequest) -> list[str]:
        planned = self._plan_by_words(request)
        if not completion.ends_with_words(planned):
            return []
        return completion.complete(self.reader, self.dictionary, request.query, planned.filters, request.limit)

    def _check_spelling(
        self, request: SearchRequest, by_words: Plan, pinned: tuple[Pin, ...]
    ) -> tuple[Suggestion | None, tuple[Plan, Selection] | None]:
        """A better query, if there is one, and what the typed query finds, unless the better one should replace it."""
        with self.reader.ahead(partial(self._find, request, by_words, pinned)) as as_typed:
            suggestion = suggest(
                self.reader, self.dictionary, request.query, by_words, lambda: bool(as_typed()[0].retrieved)
            )
            # A pin or a synonym shows that the operator knows the words, though no page holds them.
            is_slip = suggestion and suggestion.mends and not pinned and min(by_words.readings.values()) >= 1
            is_replaced = suggestion and request.autocorrect and (is_slip or not as_typed()[1].total)
            return suggestion, None if is_replaced else as_typed()

    def _find(self, request: SearchRequest, by_words: Plan, pinned: tuple[Pin, ...]) -> tuple[Plan, Selection]:
        planned = self._fused(request, by_words)
        return planned, select(self.reader.boosted_by(planned.boost_field), request, planned, pinned)

    def _pins(self, query: str) -> tuple[Pin, ...]:
        if not self.state.has_pins:
            return ()
        with self.store.read() as db:
            return pins.active(db, query, time.time())

    def _plan_by_words(self, request: SearchRequest, pinned: tuple[Pin, ...] = (), media: bool = False) -> Plan:
        """A plan for which no retriever is asked."""
        return plan(request, self.visibility, self.profile, self.dictionary, self.reader, self.fields, pinned, media)

    def _plan(
        self, request: SearchRequest, pinned: tuple[Pin, ...], media: bool, without_facet: str | None = None
    ) -> Plan:
        planned = self._plan_by_words(request, pinned, media)
        return self._fused(request, planned.without_facet(without_facet) if without_facet else planned)

    def _fused(self, request: SearchRequest, planned: Plan) -> Plan:
        if request.similar_to is not None:
            return planned
        return fuse(Search(planned, request.mode, self.visibility, self.reader.boosted_by(None)), self.retrievers)


def _matches_media(reader: Reader, planned: Plan) -> bool:
    return reader.have_matches([planned.match], Where((EMBEDDED,)))[0]
