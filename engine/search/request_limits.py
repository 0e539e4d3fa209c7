"""The limits of a search request, and the check that refuses one beyond them."""

from dataclasses import replace
from typing import Any, get_args

from engine.errors import BadInput, unknown
from engine.search.results import Mode, SearchRequest

MAX_QUERY_LENGTH = 500
MAX_LIMIT = 1000
MAX_DEPTH = 10_000  # a cluster gives no more
MAX_FILTERS = 50
MAX_SECTIONS = 10


def checked(request: SearchRequest) -> SearchRequest:
    """The request as a search can use it. Raises BadInput if it is beyond a limit."""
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
