"""Changes to a site that reach the index at once."""

import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from engine.crawl.admission import Admission
from engine.crawl.recording import Recording, SiteRun
from engine.errors import Unavailable
from engine.model import Site
from engine.operate import saved_sessions
from engine.store.crawl import held_visits, sites
from engine.store.database import Store
from engine.store.indexing import index_queue
from engine.store.scheduling import jobs

_STOP_PATIENCE = 30.0


def change(store: Store, name: str, values: Mapping[str, Any]) -> Site:
    with store.write() as db:
        site = sites.change(db, sites.named(db, name), values)
    update_index(store)
    return site


def confirm(store: Store, name: str) -> int:
    """Apply the changes that the guard holds, and return how many they were."""
    with store.write() as db:
        site = sites.named(db, name)
        held = [hold.page_id for hold in held_visits.blocked(db, site.id)]
        Recording(db, {site.id: SiteRun(Admission(site), time.time())}).release(held)
    update_index(store)
    return len(held)


def remove(store: Store, name: str) -> None:
    """Stop any crawl of a site, and erase it from the store, the index and the home folder."""
    deadline = time.monotonic() + _STOP_PATIENCE
    while True:
        with store.write() as db:
            site = sites.named(db, name)
            if not (job := jobs.running(db, store.settings.home, time.time()).get(site.id)):
                sites.erase(db, site.id)
                saved_sessions.erase(store.settings.home, site)
                break
            jobs.request_stop(db, site.id)
        if time.monotonic() > deadline:
            raise Unavailable(f"{name} is being crawled by {job}, which did not stop. Nothing was removed.")
        time.sleep(0.5)
    update_index(store)
    store.forget_deleted()


def update_index(store: Store) -> None:
    with store.read() as db:
        if not index_queue.count(db):
            return
    from engine.index.sync import Sync

    try:
        with closing(Sync(store)) as sync:
            sync.catch_up()
    except Unavailable as error:
        raise Unavailable(
            f"The change is stored, but the index is behind. {error} The next crawl catches up."
        ) from None
