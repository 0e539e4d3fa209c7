"""Brings the stored values of all signals up to date with the pages that have changed."""

from engine.signals.registry import SIGNALS
from engine.signals.templates.learning import learn_templates
from engine.store.database import Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage


def update_signals(store: Store, now: float, *, everything: bool) -> None:
    """Bring the templates and all ranking signals up to date.

    Pages whose signals change are added to the index queue. `everything` recomputes even what seems current.
    """
    learn_templates(store)
    with store.read() as db:
        changed = page_signals.at_stage(db, Stage.CHANGED)
    for signal in SIGNALS if changed else ():
        signal.measure(store, changed)
    for chunk in chunks(changed, 5000):
        with store.write() as db:
            page_signals.assign(db, chunk, stage=Stage.MEASURED)
            page_signals.distrust_unranked(db, chunk)
            index_queue.add(db, chunk)
    for signal in SIGNALS:
        signal.update(store, now, everything=everything)
