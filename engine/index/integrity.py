"""Checks that the index is the one that the store wrote, and whole. Each raises BrokenIndex, and changes nothing."""

from engine.errors import BrokenIndex
from engine.index.backend import Backend
from engine.store.database import Store
from engine.store.indexing import index_record


def check_present(store: Store, backend: Backend) -> None:
    """The cheapest check: the store's index is there, and can be opened."""
    with store.read() as db:
        known, expected = index_record.get(db), index_record.any_indexed(db)
    backend.reader()
    identity, documents = backend.identity(), backend.count()
    with store.read() as db:
        if (index_record.get(db), index_record.any_indexed(db)) != (known, expected) and backend.identity():
            return  # a sync has been at work meanwhile
        if documents and not known and (expected or not index_record.any_site(db)):
            raise BrokenIndex("foreign", "this store did not write it")
    if known.get("earlier") and identity is None:
        raise BrokenIndex("missing")
    # The store names no identity while a new index is being swapped in.
    if known.get("identity") not in (None, identity):
        raise BrokenIndex("missing", "another index is in its place")
    if expected and not documents:
        raise BrokenIndex("missing", "it holds none of the store's pages")
    check_latest(store, backend)


def check_latest(store: Store, backend: Backend) -> None:
    """Check that the index is not an old copy, which would show pages that have been hidden since."""
    with store.read() as db:
        known = index_record.get(db)
    if not known.get("identity") or not (commits := backend.commits()):
        return
    if any(commits.get(folder, -1) < number for folder, number in known.get("commits", {}).items()):
        with store.read() as db:
            if index_record.get(db) == known:  # or a new index has been swapped in meanwhile
                raise BrokenIndex("outdated", "it lacks the store's latest changes")


def check_complete(store: Store, backend: Backend) -> None:
    """Also check that the index holds as many pages as the store has written to it."""
    check_present(store, backend)
    with store.read() as db:
        before = index_record.count_indexed(db)
    if (documents := backend.count()) < before:
        with store.read() as db:
            after = index_record.count_indexed(db)
        if documents < after:
            raise BrokenIndex("damaged", f"it holds {documents:,} of the store's {after:,} pages")


def check_thoroughly(store: Store, backend: Backend) -> None:
    """Also check the files against their checksums. This may read the whole index."""
    backend.verify()
    check_complete(store, backend)
