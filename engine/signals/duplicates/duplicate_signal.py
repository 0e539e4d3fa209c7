"""The signal that groups near-duplicates. NumPy is slow to import, so grouping is imported only when it has work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from engine.signals.duplicates.signed_page import Measured, SignedPage
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.signals.templates.page_loader import LoadedPage
from engine.store.database import SiteIds, Store
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage
from engine.workers.second_process import SecondProcess


class Duplicates(Signal):
    weights: ClassVar = {"near_duplicate": Weight(0.3, "what a copy loses, so that its original stands for both")}
    worker_modules = ("engine.signals.duplicates.signature",)

    def measure(self, pages: Sequence[LoadedPage], second: SecondProcess) -> Callable[[], list[Measured]]:
        from engine.signals.duplicates import signature

        return second.map(signature.measure, list(map(_signed_page, pages)), _cost)

    def store_measures(self, store: Store, page_ids: Sequence[int], values: Mapping[int, Measured]) -> None:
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


def _signed_page(one: LoadedPage) -> SignedPage:
    page, text = one.page, one.text
    document = replace(one.document, sections=[], outline=[])  # they are slow to send, and not needed
    identity = page.url, page.key, page.canonical_key, page.text_hash
    return SignedPage(*identity, one.site.groups, document, text.body, text.headings, text.own_size)


def _cost(page: SignedPage) -> int:
    return 2000 + len(page.body) // 3
