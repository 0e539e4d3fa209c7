"""The signal that keeps each site's families of editions up to date, and lowers the pages of old versions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

from engine.signals.editions.candidates import possible_editions
from engine.signals.editions.declarations import Declarations
from engine.signals.editions.families import address_key, find_editions
from engine.signals.protocol import Evidence, Factor, Signal, Weight, Weights
from engine.store.database import SiteIds, Store
from engine.store.indexing import index_queue
from engine.store.signals import editions, page_signals
from engine.store.signals.editions import Declared
from engine.store.signals.page_signals import Stage


class Editions(Signal):
    weights: ClassVar = {"old_version": Weight(0.4, "what a page loses for being of a version that is not current")}
    measurer = "engine.signals.editions.declarations:measure"

    def store_measures(self, store: Store, page_ids: Sequence[int], values: Mapping[int, Declarations]) -> None:
        declared = {page_id: _declared(*one) for page_id, one in values.items() if any(one)}
        with store.write() as db:
            editions.replace_declared(db, page_ids, declared)

    def update(self, store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
        with store.read() as db:
            edited = page_signals.sites_at_stage(db, site_ids, Stage.MEASURED)
        for site_id in edited:
            with store.read() as db:
                known = editions.of_site(db, site_id)
                found = find_editions(possible_editions(partial(editions.site_pages, db, site_id)))
            if changed := [page for page in known.keys() | found.keys() if known.get(page) != found.get(page)]:
                with store.write() as db:
                    editions.replace(db, changed, {page: found[page] for page in changed if page in found})
                    copies = editions.copies_of(db, changed)
                    index_queue.add(db, changed)
                    index_queue.hand_over(db, {*copies, *editions.led_by(db, copies)})

    def factors(self, evidence: Evidence, weights: Weights) -> Iterator[Factor]:
        if (edition := evidence.edition) and edition.outdated:
            note = f"It belongs to the version {edition.version}, which is not the site's current one."
            yield Factor("old_version", 1 - weights["old_version"], note)


def _declared(versions: list[str], translations: dict[str, str]) -> Declared:
    return Declared(versions, [(address_key(url), tag) for tag, url in translations.items()])
