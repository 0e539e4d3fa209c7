"""From a request's parameters to results, for the page and the API alike."""

import time
from collections.abc import Collection
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import BaseModel, Field

from engine.errors import BadInput, unknown
from engine.index.fields.registry import FACETS
from engine.operate import metrics
from engine.search.request_limits import MAX_DEPTH, MAX_QUERY_LENGTH
from engine.search.results import Mode, Results, SearchRequest
from engine.web import language
from engine.web.page_access import MAX_ID
from engine.web.personalization import favourites
from engine.web.services import services
from engine.web.viewer import address, viewer

MAX_LABEL = 200

Typed = Annotated[str, Query(max_length=MAX_QUERY_LENGTH, description="What the searcher has typed.")]


class Filters(BaseModel):
    """The request parameters that searches, passages and answers share."""

    q: str = Field("", max_length=MAX_QUERY_LENGTH, description="The query. An empty one lists every page.")
    site: str = Field("", max_length=MAX_LABEL, description="Only pages of the site with this name.")
    category: str = Field("", max_length=MAX_LABEL, description="Only sites of this category.")
    language: str = Field("", max_length=MAX_LABEL, description="Only pages in this language, like en or zh-Hans.")
    filetype: str = Field("", max_length=MAX_LABEL, description="Only this format or kind, like pdf or image.")
    filter: list[str] = Field([], description="NAME:VALUE, like brand:Acme or price:10..20. It may be repeated.")
    mode: Mode = Field("auto", description="Find pages by their words, by their meaning, or as suits the query.")


class SearchParameters(Filters):
    similar: int | None = Field(None, ge=1, le=MAX_ID, description="The id of a hit: list it and its copies.")
    sort: str = Field(
        "relevance",
        max_length=MAX_LABEL,
        description="relevance, date, popular, or a field: price rises and -price falls.",
    )
    page: int = Field(1, ge=1, le=MAX_DEPTH, description="Which page of hits.")
    autocorrect: bool = Field(True, description="Search for the suggestion when nothing matches.")


def unknown_parameters(request: Request, known: Collection[str]) -> list[str]:
    """A message for each unknown parameter.

    `hl` (the language) and `_` (which scripts add to avoid caches) are allowed.
    """
    return [
        unknown("parameter", name[:MAX_LABEL], known)
        for name in request.query_params
        if name not in (*known, "hl", "_")
    ]


def _earlier_values(request: Request) -> list[str]:
    """The earlier values of a repeated parameter such as `site`, as filters. The model above keeps only the last."""
    return [f"{name}:{value}" for name in FACETS for value in request.query_params.getlist(name)[:-1] if value]


def search_request(request: Request, asked: Filters, page: int = 1, **more: Any) -> SearchRequest:
    favoured = favourites(request, page)
    return SearchRequest(
        asked.q,
        groups=viewer(request).groups,
        site=asked.site or None,
        category=asked.category or None,
        language=asked.language or None,
        filetype=asked.filetype or None,
        filters=(*asked.filter, *_earlier_values(request)),
        mode=asked.mode,
        page=page,
        favoured_sites=favoured.sites,
        favoured_language=favoured.language,
        languages=language.preferred(request),
        **more,
    )


def search(request: Request, asked: SearchParameters, *, record: bool = True, **more: Any) -> Results:
    wanted = search_request(
        request,
        asked,
        similar_to=asked.similar,
        sort=asked.sort,
        page=asked.page,
        autocorrect=asked.autocorrect,
        **more,
    )
    started, outcome = time.perf_counter(), "error"
    try:
        results = services(request).searcher.search(wanted)
        outcome = "hits" if results.total else "none"
    except BadInput:
        outcome = "refused"
        raise
    finally:
        metrics.observe_search(time.perf_counter() - started, outcome)
    if record and asked.page == 1 and asked.similar is None:
        # The hits of a corrected query are not those of what was typed.
        total = 0 if results.corrected else results.total
        view = repr(sorted(pair for pair in request.query_params.multi_items() if pair[0] != "q"))
        services(request).feedback_queue.searched(asked.q, total, viewer(request).name or address(request), view)
    return results
