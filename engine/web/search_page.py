"""The front page and the results."""

import re
from dataclasses import replace
from math import ceil
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from engine.document import Kind
from engine.search import query_parser
from engine.search.known_fields import Fields
from engine.search.request_limits import MAX_DEPTH
from engine.search.results import Results, SearchRequest
from engine.text.query_kind import QueryKind, kind_of
from engine.web import personalization, search_parameters
from engine.web.facet_panel import FacetPanel
from engine.web.services import services
from engine.web.templating import render
from engine.web.viewer import viewer

HITS = 10
IMAGES = 30
KEPT = ("sort", "mode", "hl")  # a new search keeps these parameters, as it keeps the filters

# Other sites add these to links that lead here.
_TRACKING = re.compile(r"utm_\w+|\w*clid")

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def search_page(request: Request, asked: Annotated[search_parameters.SearchParameters, Query()]) -> Response:
    if not request.query_params.keys() & search_parameters.SearchParameters.model_fields.keys():
        return render(request, "home.html", everything=_everything(request))
    images = asked.filetype == Kind.IMAGE
    results = search_parameters.search(request, asked, limit=IMAGES if images else HITS, facets=True)
    if not results.total and not (everything := _everything(request)).total:
        return render(request, "home.html", everything=everything, query=asked.q)
    fields = services(request).searcher.fields(viewer(request).groups)
    known = [*search_parameters.SearchParameters.model_fields, *filter(_TRACKING.fullmatch, request.query_params)]
    panel = FacetPanel(request, results, fields)
    response = render(
        request,
        "results.html",
        asked=asked,
        results=results,
        fields=fields,
        panel=panel,
        kept=[(name, request.query_params[name]) for name in KEPT if name in request.query_params],
        notices=[*results.notices, *search_parameters.unknown_parameters(request, known)[:1]],
        answer_query=_answer_query(request, asked, fields),
        pages=_page_numbers(results),
        cause=_cause_of_no_results(request, asked) if panel.filters and not results.total else "words",
    )
    personalization.settle(request, response, asked.page)
    return response


def _everything(request: Request) -> Results:
    """How many pages this viewer can find, and on which sites."""
    return services(request).searcher.search(SearchRequest(groups=viewer(request).groups, limit=1, facets=True))


def _answer_query(request: Request, asked: search_parameters.SearchParameters, fields: Fields) -> str | None:
    """The query string with which the page loads an answer. Only the first page of a question's results has one."""
    kind = kind_of(query_parser.scored_text(query_parser.parse(asked.q, fields)))
    if kind is not QueryKind.QUESTION or asked.page > 1 or asked.similar or asked.filetype == Kind.IMAGE:
        return None
    shared = [pair for pair in request.query_params.multi_items() if pair[0] in search_parameters.Filters.model_fields]
    return urlencode([*shared, ("stream", "true")])


def _page_numbers(results: Results) -> range:
    """Up to seven pages around the current one."""
    last = min(ceil(results.total / results.limit), MAX_DEPTH // results.limit)
    first = max(1, min(results.page - 3, last - 6))
    return range(first, min(first + 6, last) + 1)


def _cause_of_no_results(request: Request, asked: search_parameters.SearchParameters) -> str:
    """Why a search with filters found nothing: the "filters" alone, the "words" alone, or their "combination"."""
    searcher = services(request).searcher
    filtered = search_parameters.search_request(request, asked, limit=1)
    if not searcher.search(replace(filtered, query="")).total:
        return "filters"
    unfiltered = SearchRequest(asked.q, groups=viewer(request).groups, mode=asked.mode, limit=1, autocorrect=False)
    return "combination" if searcher.search(unfiltered).total else "words"
