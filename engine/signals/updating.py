"""Brings the stored values of all signals up to date with the pages that have changed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine.signals.changed_pages import take_handovers
from engine.signals.registry import SIGNALS
from engine.signals.templates.learning import learn_templates
from engine.signals.templates.page_loader import PageLoader
from engine.store.database import SiteIds, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage
from engine.workers.second_process import SecondProcess, second_process

FEWEST_FOR_TWO_PROCESSES = 600  # pages; for fewer, the work is done before a worker is ready

_LOADED_AT_ONCE = 100
_STORED_AT_ONCE = 8000  # LSH bands lie all over their table, so each transaction rewrites much of it


class _Pending(NamedTuple):
    """One signal's measuring of a batch of pages."""

    found: dict[int, Any]  # where its values go
    page_ids: list[int]
    results: Callable[[], Sequence[Any]]


def update_signals(store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
    """Bring the templates and all ranking signals of some sites up to date. The caller must have locked them.

    Pages whose signals change are added to the index queue. `everything` recomputes even what seems current.
    """
    with second_process() as second:
        with store.read() as db:
            known = page_signals.count_at_stage(db, site_ids, Stage.CHANGED).total()
        _start_if_worth_it(second, known)  # so that the worker starts while the templates are learned
        learn_templates(store, site_ids)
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
        second.start(*(module for signal in SIGNALS for module in signal.worker_modules))


def _measure(store: Store, page_ids: Sequence[int], second: SecondProcess) -> None:
    loader = PageLoader()
    for chunk in chunks(page_ids, _STORED_AT_ONCE):
        values: list[dict[int, Any]] = [{} for _ in SIGNALS]
        unfinished: list[_Pending] = []
        for batch in chunks(chunk, _LOADED_AT_ONCE):
            with store.read() as db:
                pages = list(loader.load(db, batch))
            loaded_ids = [one.page.id for one in pages]
            begun = [
                _Pending(found, loaded_ids, signal.measure(pages, second))
                for signal, found in zip(SIGNALS, values, strict=True)
            ]
            _finish(unfinished)  # only now, so that the second process has worked while this batch was loaded
            unfinished = begun
        _finish(unfinished)
        for signal, found in zip(SIGNALS, values, strict=True):
            signal.store_measures(store, chunk, found)


def _finish(unfinished: Sequence[_Pending]) -> None:
    for found, page_ids, results in unfinished:
        found.update(zip(page_ids, results(), strict=True))
