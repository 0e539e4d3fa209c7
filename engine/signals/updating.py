"""Brings the stored values of all signals up to date with the pages that have changed."""

from engine.signals.changed_pages import take_handovers
from engine.signals.registry import SIGNALS
from engine.signals.templates.learning import learn_templates
from engine.store.database import SiteIds, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage


def update_signals(store: Store, site_ids: SiteIds, now: float, *, everything: bool) -> None:
    """Bring the templates and all ranking signals of some sites up to date. The caller must have locked them.

    Pages whose signals change are added to the index queue. `everything` recomputes even what seems current.
    """
    learn_templates(store, site_ids)
    with store.read() as db:
        changed = page_signals.at_stage(db, site_ids, Stage.CHANGED)
    for signal in SIGNALS if changed else ():
        signal.measure(store, changed)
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
