"""Brings the stored values of all signals up to date with the pages that have changed."""

from collections.abc import Sequence
from functools import partial
from itertools import chain, islice

from engine.signals.changed_pages import take_handovers
from engine.signals.measuring import PageIdentity, measure
from engine.signals.registry import SIGNALS
from engine.signals.templates.learning import learn_templates
from engine.signals.templates.packed_page import PackedPage
from engine.signals.templates.page_loader import PageLoader
from engine.store.database import SiteIds, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage
from engine.workers.second_process import SecondProcess, second_process

FEWEST_FOR_TWO_PROCESSES = 600  # pages; for fewer, the work is done before a worker is ready

_LOADED_AT_ONCE = 200
_BATCHES_STORED_AT_ONCE = 40  # LSH bands lie all over their table, so each transaction rewrites much of it

_MEASURING = {signal.measurer: signal for signal in SIGNALS if signal.measurer}


def update_signals(store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
    """Bring the templates and all ranking signals of some sites up to date. The caller must have locked them.

    Pages whose signals change are added to the index queue. `everything` recomputes even what seems current.
    """
    with second_process() as second:
        with store.read() as db:
            known = page_signals.count_at_stage(db, site_ids, Stage.CHANGED).total()
        _start_if_worth_it(second, known)  # so that the worker starts while the templates are learned
        learn_templates(store, site_ids, second)
        with store.read() as db:
            changed = page_signals.at_stage(db, site_ids, Stage.CHANGED)
        _start_if_worth_it(second, len(changed))
        _measure(store, changed, second)
    for chunk in chunks(changed, 5000):
        with store.write() as db:
            page_signals.assign(db, chunk, stage=Stage.MEASURED)
            page_signals.distrust_unranked(db, chunk)
            index_queue.add(db, chunk)
    take_handovers(store, site_ids)
    for signal in SIGNALS:
        signal.update(store, site_ids, now, everything=everything)
    take_handovers(store, site_ids)


def outdated_sites(store: Store, now: float) -> set[int]:
    """The sites whose signals are out of date although none of their pages has changed, as after new clicks."""
    return {site_id for signal in SIGNALS for site_id in signal.outdated_sites(store, now)}


def _start_if_worth_it(second: SecondProcess, pages: int) -> None:
    if pages >= FEWEST_FOR_TWO_PROCESSES:
        second.start(*(name.partition(":")[0] for name in _MEASURING))


def _measure(store: Store, page_ids: Sequence[int], second: SecondProcess) -> None:
    loader = PageLoader()

    def load(batch: list[int]) -> list[tuple[PageIdentity, PackedPage]]:
        with store.read() as db:
            return [
                (PageIdentity(page.id, page.url, page.key, page.canonical_key, page.text_hash, site.groups), packed)
                for page, site, packed in loader.load_packed(db, batch)
            ]

    batches = second.map_ahead(partial(measure, list(_MEASURING)), map(load, chunks(page_ids, _LOADED_AT_ONCE)), _cost)
    for chunk in chunks(page_ids, _LOADED_AT_ONCE * _BATCHES_STORED_AT_ONCE):
        measured = dict(chain.from_iterable(islice(batches, _BATCHES_STORED_AT_ONCE)))
        for at, signal in enumerate(_MEASURING.values()):
            signal.store_measures(store, chunk, {page_id: values[at] for page_id, values in measured.items()})


def _cost(sent: tuple[PageIdentity, PackedPage]) -> int:
    return 2500 + 2 * len(sent[1].blob or b"")
