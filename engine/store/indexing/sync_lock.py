"""One sync at a time, so that an older write to the index never lands on top of a newer one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from engine.errors import Unavailable
from engine.store.database import Store

_ADVISORY_LOCK = 0x6F7273


@contextmanager
def sync_lock(store: Store, *, wait: bool) -> Iterator[Callable[[], bool] | None]:
    """Take the lock, and yield a function that says whether it is still held. Without `wait`, yield None if taken.

    It is a file lock with SQLite and an advisory lock with PostgreSQL. Both are freed when their process dies.
    """
    with (_advisory_lock if store.shared else _file_lock)(store, wait) as still_held:
        yield still_held


@contextmanager
def _file_lock(store: Store, wait: bool) -> Iterator[Callable[[], bool] | None]:
    from filelock import FileLock, Timeout

    lock = FileLock(store.settings.home / "sync.lock")
    try:
        with suppress(Timeout):
            lock.acquire(blocking=wait)
    except OSError as error:
        raise Unavailable(f"Can't write in {store.settings.home}: {error.strerror}.") from None
    try:
        yield (lambda: True) if lock.is_locked else None
    finally:
        lock.release()


@contextmanager
def _advisory_lock(store: Store, wait: bool) -> Iterator[Callable[[], bool] | None]:
    """Take a PostgreSQL advisory lock for one transaction.

    A session lock would leak through a pooler like PgBouncer.
    """
    with store.read() as db:

        def still_held() -> bool:
            with suppress(DBAPIError):
                return not db.invalidated and db.scalar(select(func.now())) == began
            return False

        try:
            # A server may limit how long a transaction idles or waits, and this one does both for a whole sync.
            limits = ("idle_in_transaction_session_timeout", "statement_timeout", "lock_timeout")
            began = db.scalar(select(func.now(), *(func.set_config(limit, "0", True) for limit in limits)))
            take = func.pg_advisory_xact_lock if wait else func.pg_try_advisory_xact_lock
            yield None if db.scalar(select(take(_ADVISORY_LOCK))) is False else still_held
        finally:
            with suppress(DBAPIError):  # a broken connection has lost the lock already
                db.rollback()
