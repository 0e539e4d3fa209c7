"""The memory that ranking the link graph takes."""

import time
import tracemalloc
from pathlib import Path

from engine.config import Settings
from engine.signals.links.graph_ranking import rank_graph
from engine.store.crawl import sites
from engine.store.database import Store


def memory_to_rank(home: Path) -> int:
    """The most bytes that Python and NumPy hold at once while all the home's sites are ranked together."""
    with Store(Settings.model_validate({"home": home})) as store:
        with store.read() as db:
            known = sites.by_ids(db, None)
        rank_graph(store, known, time.time())  # so that imports and compiled statements don't count
        tracemalloc.start()
        try:
            rank_graph(store, known, time.time())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
