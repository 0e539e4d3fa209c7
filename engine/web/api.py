"""The JSON API. Its docstrings and descriptions are the OpenAPI document's."""

from dataclasses import dataclass
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import Field, TypeAdapter

from engine.errors import BadInput
from engine.model import Page
from engine.search.request_limits import MAX_DEPTH, MAX_LIMIT, MAX_SECTIONS
from engine.search.results import Results
from engine.web import personalization, search_parameters
from engine.web.cors import share
from engine.web.page_access import MAX_ID, visible_page
from engine.web.request_guard import from_elsewhere
from engine.web.search_parameters import Typed
from engine.web.services import services
from engine.web.viewer import address, viewer


@dataclass
class Problem:
    error: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is wrong, or its token is."},
    503: {"model": Problem, "description": "The index or the store can't be reached."},
}

router = APIRouter(prefix="/api", responses=PROBLEMS)

PageId = Annotated[int, Query(ge=1, le=MAX_ID, description="The hit's id.")]

_results = TypeAdapter(Results)


class ApiParameters(search_parameters.SearchParameters):
    limit: int = Field(10, ge=1, le=MAX_LIMIT, description="How many hits a page has.")
    facets: bool = Field(False, description="Also give facets and related words.")
    sections: int = Field(0, ge=0, le=MAX_SECTIONS, description="How many matching sections to give for each hit.")
    prefix: bool = Field(False, description="The last word may be half typed: search for its likeliest completion.")
    explain: bool = Field(False, description="Give each factor's share of a score. For administrators only.")
    record: bool = Field(True, description="Count this search in the console. Turn it off to search as one types.")


@router.get("/search", response_model=Results)
async def search(request: Request, asked: Annotated[ApiParameters, Query()]) -> Response:
    """Search the pages that the caller may see. No match is a total of 0, and not an error."""
    return await to_thread.run_sync(_search, request, asked, limiter=services(request).search_limiter)


def _search(request: Request, asked: ApiParameters) -> Response:
    share(request)
    if unknown := search_parameters.unknown_parameters(request, ApiParameters.model_fields):
        raise BadInput(f"{unknown[0]} To filter by a field, use filter=NAME:VALUE.")
    # An explanation holds word counts of the whole index, protected pages included.
    if asked.explain and not viewer(request).admin:
        raise HTTPException(403, "Only an administrator may ask for explain.")
    more = asked.model_dump(include={"limit", "facets", "sections", "prefix", "explain"})
    results = search_parameters.search(request, asked, record=asked.record, **more)
    response = Response(_results.dump_json(results), media_type="application/json")
    personalization.settle(request, response, asked.page)
    return response


@router.get("/complete")
def complete(request: Request, asked: Annotated[search_parameters.Filters, Query()]) -> list[str | list[str]]:
    """Complete a query. The answer is the query and a list of completions, as browsers expect."""
    share(request)
    within = search_parameters.search_request(request, asked)
    return [asked.q, services(request).searcher.complete(asked.q, within.groups, within=within)]


@router.post("/click", status_code=204)
def click(
    request: Request,
    response: Response,
    id: PageId,
    position: Annotated[int, Query(ge=1, le=MAX_DEPTH, description="The hit's place in the results, from 1.")],
    q: Typed = "",
) -> None:
    """Say that the searcher opened a hit. The answer is the same whether or not the hit exists."""
    if page := _judged_page(request, id):
        services(request).feedback_queue.clicked(page.id, q, position, client_of(request))
        personalization.learn(request, response, page)


@router.post("/return", status_code=204)
def come_back(request: Request, id: PageId) -> None:
    """Say that the searcher is back from a hit. Within 15 seconds of the click, this counts against the hit."""
    if page := _judged_page(request, id):
        services(request).feedback_queue.returned(page.id, client_of(request))


def _judged_page(request: Request, page_id: int) -> Page | None:
    # Another site must not be able to record clicks through its visitors' browsers.
    return visible_page(request, page_id) if share(request) or not from_elsewhere(request.headers) else None


def client_of(request: Request) -> str:
    """Who is clicking: the user's name, or else the address.

    A cookie won't do, as deleting it would give another vote.
    """
    name = viewer(request).name
    return f"user {name}" if name else address(request)
