"""Scrubbing: reading stored blobs to find the damaged ones, and arranging for each to be replaced.

A page whose snapshot or held visit is damaged falls due for a full fetch. A damaged MinHash is computed again.
"""

import logging
import time
from collections.abc import Iterable, Sequence

from engine.crawl import lifecycle
from engine.errors import printable
from engine.store import damage
from engine.store.crawl import held_visits, pages, snapshots
from engine.store.database import Connection, Store, chunks
from engine.store.indexing import index_queue
from engine.store.signals import minhashes, page_signals
from engine.store.signals.page_signals import Stage

_BATCH = 200  # pages in memory

log = logging.getLogger(__name__)


def scrub(store: Store, page_ids: Iterable[int]) -> None:
    """Check these pages' blobs for damage. It writes to the store only if it finds new damage."""
    for chunk in chunks(page_ids, _BATCH):
        with store.read() as db:
            found = _new_damaged_snapshots(db, chunk) + damage.find_damaged_holds(db, chunk)
            found += minhashes.find_damaged(db, chunk)
        if found:
            # A crawl may have replaced them meanwhile, so they are read again under the lock.
            with store.write() as db:
                _repair(db, found)


def scrub_site(store: Store, site_id: int) -> None:
    with store.read() as db:
        page_ids = damage.snapshot_ids(db, site_id=site_id)
    scrub(store, page_ids)


def scrub_for(store: Store, seconds: float, after: int = 0) -> int:
    """Scrub the pages after an id for about that long. Returns the id to go on from, which is 0 after the last page."""
    deadline = time.monotonic() + seconds
    while True:
        with store.read() as db:
            page_ids = damage.snapshot_ids(db, after=after, limit=_BATCH)
        scrub(store, page_ids)
        after = page_ids[-1] if len(page_ids) == _BATCH else 0
        if after == 0 or time.monotonic() >= deadline:
            return after


def _new_damaged_snapshots(db: Connection, page_ids: Sequence[int]) -> list[int]:
    """The ids of those pages whose snapshot is damaged.

    Leaves out the pages that are already waiting for their fetch, so that a site which is down isn't hammered.
    """
    if not (damaged := snapshots.find_damaged(db, page_ids)):
        return []
    recorded = pages.by_ids(db, damage.recorded_among(db, damaged)).values()
    waiting = {page.id for page in recorded if not (page.etag or page.last_modified or page.body_hash)}
    return [page_id for page_id in damaged if page_id not in waiting]


def _repair(db: Connection, page_ids: Sequence[int]) -> None:
    snapshot_ids, hold_ids = _new_damaged_snapshots(db, page_ids), damage.find_damaged_holds(db, page_ids)
    damage.record(db, snapshot_ids)
    held_visits.drop(db, hold_ids)
    damaged, now = pages.by_ids(db, {*snapshot_ids, *hold_ids}).values(), time.time()
    for page in damaged:
        what = "stored copy" if page.id in snapshot_ids else "held visit"
        log.warning("The %s of %s is damaged. The page will be fetched again.", what, printable(page.url))
        lifecycle.read_again(page, now)
    pages.save(db, damaged)
    if minhash_ids := minhashes.find_damaged(db, page_ids):
        log.warning("Damaged MinHashes, which will be computed again: %d.", len(minhash_ids))
        minhashes.erase(db, minhash_ids)
        page_signals.assign(db, minhash_ids, stage=Stage.CHANGED)
        index_queue.add(db, minhash_ids)
