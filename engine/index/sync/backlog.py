"""Which sites the index is behind on, while no job is crawling them."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from engine.signals.links.site_ranking import waiting_sites
from engine.store.database import Store
from engine.store.indexing import index_queue
from engine.store.indexing.sync_lock import MOST_SITES
from engine.store.scheduling import jobs
from engine.store.signals import page_signals

_PAGES_A_BATCH = 1000


class SyncBacklog(NamedTuple):
    pages: Counter[int]  # about how many wait for the index or their signals, by site id
    unranked: set[int]  # the sites that wait to be ranked with those that they are linked with
    crawling: set[int]  # these are left out of the other two, since each job syncs its own sites as it ends


def read_backlog(store: Store, now: float) -> SyncBacklog:
    crawling = crawling_sites(store)
    with store.read() as db:
        pages = index_queue.count_by_site(db) | page_signals.count_outdated(db, now)
        idle = Counter({site_id: count for site_id, count in pages.items() if site_id not in crawling})
        return SyncBacklog(idle, waiting_sites(db, now) - crawling, crawling)


def crawling_sites(store: Store) -> set[int]:
    with store.read() as db:
        return set(jobs.running(db, store.settings.home, time.time()))


def site_batches(pages: Mapping[int, int]) -> Iterator[list[int]]:
    """Sites to lock at one time, given the pages of each. A batch is small, since their crawls can't end meanwhile."""
    batch: list[int] = []
    total = 0
    for site_id in sorted(pages):
        if batch and (len(batch) == MOST_SITES or total + pages[site_id] > _PAGES_A_BATCH):
            yield batch
            batch, total = [], 0
        batch.append(site_id)
        total += pages[site_id]
    if batch:
        yield batch
