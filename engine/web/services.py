"""The long-lived parts of the engine that all requests share."""

from dataclasses import dataclass

from fastapi import Request

from engine.search.searcher import Searcher
from engine.store.database import Store
from engine.web.journal import Journal


@dataclass(frozen=True, slots=True)
class Services:
    store: Store
    searcher: Searcher
    journal: Journal


def services(request: Request) -> Services:
    return request.app.state.services
