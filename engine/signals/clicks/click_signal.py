"""The signal from the log of searchers' clicks."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import ClassVar

from engine.options import DAY
from engine.signals.clicks.votes import approval, net_votes
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.store import facts
from engine.store.database import Connection, SiteIds, Store
from engine.store.indexing import index_queue
from engine.store.signals import click_log, page_signals

FACT = "counted_clicks"  # the state of the log when every site's votes were last known to be counted


class Clicks(Signal):
    weights: ClassVar = {"clicks": Weight(0.25, "the most that clicks add, or that quick returns take away")}

    def update(self, store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
        with store.read() as db:
            moved = _changed_votes(db, site_ids, now) if everything or _state(db, now) != facts.get(db, FACT) else {}
        if moved:
            with store.write() as db:
                page_signals.update(db, ("clicks",), moved)
                index_queue.add(db, moved)

    def outdated_sites(self, store: Store, now: float) -> set[int]:
        """Count the votes again if there are new clicks, or the old ones are a day older."""
        with store.read() as db:
            if (state := _state(db, now)) == facts.get(db, FACT):
                return set()
            if moved := page_signals.by_ids(db, _changed_votes(db, None, now)):
                return {row.site_id for row in moved.values()}
        with store.write() as db:
            facts.put(db, FACT, state)
        return set()

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        yield Factor("clicks", 1 + approval(evidence.stored.clicks) * weights["clicks"])


def _state(db: Connection, now: float) -> list[float]:
    today = now // DAY
    return [today, *click_log.click_state(db, (today - 1) * DAY)]


def _changed_votes(db: Connection, site_ids: SiteIds, now: float) -> dict[int, tuple[float]]:
    """The new net votes of those pages whose stored ones differ."""
    old = click_log.click_scores(db, site_ids)
    by_page = groupby(click_log.click_log(db, site_ids), itemgetter(0))
    new = {page_id: net_votes((click[1:] for click in clicks), now) for page_id, clicks in by_page}
    return {page: (new.get(page, 0.0),) for page in old.keys() | new.keys() if new.get(page, 0) != old.get(page, 0)}
