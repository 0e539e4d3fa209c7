"""The signal that groups near-duplicates. NumPy is slow to import, so grouping is imported only when it has work."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.store.database import SiteIds, Store
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage


class Duplicates(Signal):
    weights: ClassVar = {"near_duplicate": Weight(0.3, "what a copy loses, so that its original stands for both")}
    measurer = "engine.signals.duplicates.signature:measure"

    def store_measures(self, store: Store, page_ids: Sequence[int], values: Mapping[int, Any]) -> None:
        from engine.signals.duplicates.grouping import store_signatures

        store_signatures(store, page_ids, values)

    def update(self, store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
        with store.read() as db:
            waiting = page_signals.at_stage(db, site_ids, Stage.MEASURED, Stage.REGROUP)
        if waiting:
            from engine.signals.duplicates.grouping import regroup

            regroup(store, site_ids, waiting)

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        if evidence.stored.original_id is not None:
            yield Factor("near_duplicate", 1 - weights["near_duplicate"])
