"""Every retriever, by the name that `--explain` shows for it."""

from engine.search.retrievers.interface import Retriever
from engine.search.retrievers.meaning import MeaningRetriever

RETRIEVERS: dict[str, type[Retriever]] = {
    "meaning": MeaningRetriever,
}
