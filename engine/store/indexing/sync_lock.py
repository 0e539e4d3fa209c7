"""One sync at a time for each site, so that an older write to the index never lands on top of a newer one.

They are file locks with SQLite, and advisory locks with PostgreSQL. Both are freed when their process dies.
"""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import Integer, cast, func, select
from sqlalchemy.exc import DBAPIError

from engine.errors import Unavailable
from engine.store.database import Connection, SiteIds, Store

MOST_SITES = 200  # under one lock. PostgreSQL's table of locks, and a process's open files, are limited.

_ADVISORY_CLASS = 0x6F7273
_INDEX, _RANKING = -1, -2  # the keys that are not a site's id


@dataclass(frozen=True, slots=True)
class SyncLock:
    site_ids: frozenset[int] | None  # the sites that the holder is to work on; None for every site
    whole_index: bool  # no other sync runs, so the holder may replace the index
    still_held: Callable[[], bool]


class _Locks(Protocol):
    def take(self, key: int, *, wait: bool, shared: bool = False) -> bool: ...

    def still_held(self) -> bool: ...


@contextmanager
def sync_lock(
    store: Store, site_ids: SiteIds = None, *, wait: bool, whole_index: bool = False
) -> Iterator[SyncLock | None]:
    """Lock some sites against other syncs. Without `wait`, the lock leaves out those that are taken, or is None.

    Syncs of different sites run side by side on a cluster. An embedded index has one writer, so it is locked whole.
    """
    whole_index = whole_index or site_ids is None or store.settings.elasticsearch_url is None
    with _open(store) as locks:
        if not locks.take(_INDEX, wait=wait, shared=not whole_index):
            yield None
        elif site_ids is None:
            yield SyncLock(None, True, locks.still_held)
        else:
            # All processes take them in one order, so that none waits for a process that waits for it.
            held = frozenset(one for one in sorted(site_ids) if whole_index or locks.take(one, wait=wait))
            yield SyncLock(held, whole_index, locks.still_held) if held or not site_ids else None


@contextmanager
def ranking_lock(store: Store) -> Iterator[bool]:
    """Yields whether this process may now rank linked sites together. Indexing a site never needs this lock."""
    with _open(store) as locks:
        yield locks.take(_RANKING, wait=False)


@contextmanager
def _open(store: Store) -> Iterator[_Locks]:
    if not store.shared:
        with ExitStack() as files:
            yield _FileLocks(store, files)
        return
    with store.read() as db:
        try:
            yield _AdvisoryLocks(db)
        finally:
            with suppress(DBAPIError):  # a broken connection has lost its locks already
                db.rollback()


class _FileLocks:
    def __init__(self, store: Store, files: ExitStack) -> None:
        self._home, self._files = store.settings.home, files

    def take(self, key: int, *, wait: bool, shared: bool = False) -> bool:
        name = {_INDEX: "index", _RANKING: "ranking"}.get(key, f"site-{key}")
        try:
            (self._home / "locks").mkdir(mode=0o700, exist_ok=True)
            file = self._files.enter_context((self._home / "locks" / name).open("a"))
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        except OSError as error:
            raise Unavailable(f"Can't write in {self._home}: {error.strerror}.") from None
        # Closing the file would not be enough, since a forked process may have it open too.
        self._files.callback(fcntl.flock, file, fcntl.LOCK_UN)
        return True

    def still_held(self) -> bool:
        return True


class _AdvisoryLocks:
    """Locks that last for one transaction. A session's locks would leak through a pooler like PgBouncer."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        # A server may limit how long a transaction idles or waits, and this one does both for a whole sync.
        limits = ("idle_in_transaction_session_timeout", "statement_timeout", "lock_timeout")
        self._began = db.scalar(select(func.now(), *(func.set_config(limit, "0", True) for limit in limits)))

    def take(self, key: int, *, wait: bool, shared: bool = False) -> bool:
        function = getattr(func, f"pg_{'' if wait else 'try_'}advisory_xact_lock{'_shared' if shared else ''}")
        return self._db.scalar(select(function(cast(_ADVISORY_CLASS, Integer), cast(key, Integer)))) is not False

    def still_held(self) -> bool:
        with suppress(DBAPIError):
            return not self._db.invalidated and self._db.scalar(select(func.now())) == self._began
        return False
