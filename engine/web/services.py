"""The long-lived parts of the engine that all requests share."""

from dataclasses import dataclass
from functools import cached_property

from anyio import CapacityLimiter
from fastapi import Request

from engine.search.answers.answerer import Answerer
from engine.search.searcher import Searcher
from engine.store.database import Store
from engine.web.feedback_queue import FeedbackQueue
from engine.web.rate_limit import RateLimit


@dataclass(frozen=True, eq=False)
class Services:
    store: Store
    searcher: Searcher
    feedback_queue: FeedbackQueue

    @cached_property
    def search_limiter(self) -> CapacityLimiter:
        """Limits how many searches run at once.

        Embedded searches share the interpreter's lock, so running many at once only makes each wait longer.
        """
        return CapacityLimiter(40 if self.store.settings.elasticsearch_url else 2)

    @cached_property
    def reading_limiter(self) -> CapacityLimiter:
        """Limits the threads for Markdown, passages and answers. They have their own, so they never delay a search."""
        return CapacityLimiter(2)

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(self.store, self.searcher)

    @cached_property
    def model_use(self) -> RateLimit:
        return RateLimit(self.store.settings.llm_rate)

    @cached_property
    def picture_limiter(self) -> CapacityLimiter:
        """Limits the threads that fetch pictures, so that slow hosts can't take those of other requests."""
        return CapacityLimiter(10)


def services(request: Request) -> Services:
    return request.app.state.services
