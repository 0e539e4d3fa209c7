"""The API's routes that give the text of pages: Markdown, passages and answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field, TypeAdapter

from engine.errors import BadInput
from engine.search.answers.cited_answer import CitedAnswer
from engine.search.page_markdown import PageMarkdown, read_page
from engine.search.passages.finding import BUDGET, MAX_BUDGET, FoundPassage, find_passages
from engine.search.request_limits import MAX_QUERY_LENGTH
from engine.search.results import SearchRequest
from engine.web.api import PROBLEMS, client_of
from engine.web.cors import share
from engine.web.search_parameters import Filters, search_request, unknown_parameters
from engine.web.services import services
from engine.web.viewer import viewer

MAX_URL_LENGTH = 8000

router = APIRouter(prefix="/api", responses=PROBLEMS)

PageUrl = Annotated[str, Query(max_length=MAX_URL_LENGTH, description="The page's URL.")]

_answers = TypeAdapter(CitedAnswer)
_ALSO_EVENTS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


class _Question(Filters):
    q: str = Field(min_length=1, max_length=MAX_QUERY_LENGTH, description="The question or query.")


class PassageParameters(_Question):
    budget: int = Field(BUDGET, ge=1, le=MAX_BUDGET, description="The most characters of Markdown, in all.")


class AnswerParameters(_Question):
    stream: bool = Field(False, description="Send the answer as it grows, as server-sent events.")


@dataclass
class Passages:
    passages: list[FoundPassage]


@router.get("/page")
async def page(request: Request, url: PageUrl) -> PageMarkdown:
    """A stored page or document as Markdown. With a #fragment in the URL, only that section."""

    def read() -> PageMarkdown:
        share(request)
        return read_page(services(request).store, url, viewer(request).groups)

    return await to_thread.run_sync(read, limiter=services(request).reading_limiter)


@router.get("/passages")
async def passages(request: Request, asked: Annotated[PassageParameters, Query()]) -> Passages:
    """The passages that say most about a query, as Markdown, the best first."""
    parts = services(request)

    def find() -> Passages:
        share(request)
        return Passages(find_passages(parts.store, parts.searcher, _checked(request, asked), asked.budget))

    return await to_thread.run_sync(find, limiter=parts.reading_limiter)


@router.get("/answer", response_model=CitedAnswer, responses=_ALSO_EVENTS)
async def answer(request: Request, asked: Annotated[AnswerParameters, Query()]) -> Response:
    """An answer to a question, with its sources. It is null where the pages don't say."""
    parts = services(request)

    def begin() -> Iterator[CitedAnswer]:
        share(request)
        may_use_model = partial(parts.model_use.allows, client_of(request))
        return parts.answerer.drafts(_checked(request, asked), may_use_model)

    drafts = await to_thread.run_sync(begin, limiter=parts.reading_limiter)
    if asked.stream:
        # The header keeps nginx from holding the events back.
        return StreamingResponse(_events(drafts), media_type="text/event-stream", headers={"x-accel-buffering": "no"})
    *_, last = await to_thread.run_sync(lambda: list(drafts))
    return Response(_answers.dump_json(last), media_type="application/json")


def _checked(request: Request, asked: _Question) -> SearchRequest:
    if unknown := unknown_parameters(request, type(asked).model_fields):
        raise BadInput(unknown[0])
    return search_request(request, asked)


def _events(drafts: Iterator[CitedAnswer]) -> Iterator[bytes]:
    last = b""
    for draft in drafts:
        last = _answers.dump_json(draft)
        if draft.generated:
            yield b"event: draft\ndata: %s\n\n" % last
    yield b"event: answer\ndata: %s\n\n" % last
