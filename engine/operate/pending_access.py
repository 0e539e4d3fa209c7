"""Changes of access that a cluster has yet to get: sites with new groups, removed sites and hidden pages."""

from contextlib import closing

from engine.operate.status import counted
from engine.store.database import Store
from engine.store.indexing import site_access, withheld_pages


def count_unwritten(store: Store) -> int:
    """How many sites and pages wait for a change of access.

    An embedded index has none, since only Orbweave reads it.
    """
    if not store.settings.elasticsearch_url:
        return 0
    with store.read() as db:
        return len(site_access.unwritten(db)) + withheld_pages.count(db)


def describe(unwritten: int) -> str:
    return (
        f"The cluster has yet to get {counted(unwritten, 'change')} of access. "
        "Orbweave's searches obey them, but plain requests and the template may still show those pages."
    )


def write(store: Store) -> None:
    """Write the pending changes of access to the cluster now, ahead of the index queue."""
    if count_unwritten(store):
        from engine.index.sync import Sync

        with closing(Sync(store)) as sync:
            sync.write_access()
