"""The signal from the link graph: incoming links, PageRank and link farms."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

from engine.options import DAY
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.store import facts
from engine.store.crawl import sites
from engine.store.database import Connection, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import link_graph, minhashes, page_signals
from engine.store.signals.page_signals import Stage

FACT = "ranked_graph"
SMALL_GRAPH = 50_000  # links; ranking this many takes no time, so any change is enough
DRIFT = 0.02  # the share of a site's links or pages that may change before a larger graph is ranked again
LONGEST_WAIT = 7 * DAY  # links age, and small changes add up


class LinkSignal(Signal):
    weights: ClassVar = {
        "inlinks": Weight(0.07, "exponent of the number of pages that link to the page", maximum=2),
        "authority": Weight(0.02, "exponent of the page's PageRank", maximum=2),
        "link_farm": Weight(0.9, "what the pages of a link farm and their target lose", spam=True),
    }

    def update(self, store: Store, now: float, *, everything: bool) -> None:
        """Compute PageRank again, if enough links or pages have changed."""
        with store.read() as db:
            state, last = _state(db), facts.get(db, FACT)
            content_changed = bool(page_signals.at_stage(db, Stage.MEASURED))
            due = everything or last is None or _is_due(db, state, last, now, content_changed)
        if due:
            _rank(store, now, state)

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        yield Factor("inlinks", 2 ** (inlink_level(evidence.inlinks) * weights["inlinks"]))
        yield Factor("authority", 2 ** ((evidence.stored.authority or 0) * weights["authority"]))
        if evidence.stored.farm:
            note = "Link farm: many short pages link to one page of another site, and to little else."
            yield Factor("link_farm", 1 - weights["link_farm"], note)


def inlink_level(inlinks: int) -> float:
    """log2 of the count, rounded to a half, so that one more link seldom means indexing the page again."""
    return round(math.log2(1 + inlinks) * 2) / 2


def _rank(store: Store, now: float, state: dict[str, list[Any]]) -> None:
    from engine.signals.links.graph_ranking import rank_graph  # NumPy is slow to import

    with store.read() as db:
        ranks, sizes = rank_graph(db, now)
        grouped = minhashes.grouped(db)
    for chunk in chunks(ranks, 5000):
        with store.write() as db:
            moved = {page: ranks[page] for page, old in link_graph.ranks(db, chunk).items() if old != ranks[page]}
            page_signals.update(db, ("authority", "sitewide", "farm"), moved)
            index_queue.add(db, moved)
            page_signals.regroup(db, moved.keys() & grouped)
    with store.write() as db:
        facts.put(db, FACT, {"at": now, "sites": state, "sizes": {str(site): size for site, size in sizes.items()}})


def _state(db: Connection) -> dict[str, list[Any]]:
    """For each site, its count of changed links, followed by values whose change always forces a new ranking."""
    changes = link_graph.link_changes(db)
    return {str(site.id): [changes.get(site.id, 0), site.crawled_at is None, *site.groups] for site in sites.every(db)}


def _is_due(
    db: Connection, state: dict[str, list[Any]], last: dict[str, Any], now: float, content_changed: bool
) -> bool:
    before = last["sites"]
    if state.keys() != before.keys() or any(state[site][1:] != before[site][1:] for site in state):
        return True
    if now - last["at"] > LONGEST_WAIT:
        return True
    if state == before and not content_changed:
        return False
    if sum(links for links, _ in last["sizes"].values()) < SMALL_GRAPH:
        return True
    gained = link_graph.unranked(db)
    sizes = {site: last["sizes"].get(site, (0, 0)) for site in state}
    return any(
        state[site][0] - before[site][0] > DRIFT * links or gained.get(int(site), 0) > DRIFT * pages
        for site, (links, pages) in sizes.items()
    )
