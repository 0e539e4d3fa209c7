"""The signal from the log of searchers' clicks."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import ClassVar

from engine.options import DAY
from engine.signals.clicks.votes import approval, net_votes
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.store import facts
from engine.store.database import Store
from engine.store.indexing import index_queue
from engine.store.signals import click_log, page_signals

FACT = "counted_clicks"


class Clicks(Signal):
    weights: ClassVar = {"clicks": Weight(0.25, "the most that clicks add, or that quick returns take away")}

    def update(self, store: Store, now: float, *, everything: bool) -> None:
        """Count the votes again if there are new clicks, or the old ones are a day older."""
        today = now // DAY
        with store.read() as db:
            state = [today, *click_log.click_state(db, (today - 1) * DAY)]
            if state == facts.get(db, FACT):
                return
            old = click_log.click_scores(db)
            by_page = groupby(click_log.click_log(db), itemgetter(0))
            new = {page_id: net_votes((click[1:] for click in clicks), now) for page_id, clicks in by_page}
        moved = {
            page: (new.get(page, 0.0),) for page in old.keys() | new.keys() if new.get(page, 0) != old.get(page, 0)
        }
        with store.write() as db:
            page_signals.update(db, ("clicks",), moved)
            index_queue.add(db, moved)
            facts.put(db, FACT, state)

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        yield Factor("clicks", 1 + approval(evidence.stored.clicks) * weights["clicks"])
