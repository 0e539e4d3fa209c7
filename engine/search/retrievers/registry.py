"""Every retriever, by the name that `--explain` shows for it."""

from collections.abc import Callable

from engine.index.ranking_profile import Profile
from engine.search.retrievers.interface import Retriever
from engine.search.retrievers.meaning import MeaningRetriever
from engine.store.database import Store

RETRIEVERS: dict[str, Callable[[Store, Profile], Retriever]] = {
    "meaning": MeaningRetriever,
}
