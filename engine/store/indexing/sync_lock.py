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
    with store.read() as db:

        def still_held() -> bool:
            with suppress(DBAPIError):
                return not db.invalidated and db.scalar(select(func.pg_backend_pid())) == session
            return False

        try:
            session = db.execution_options(isolation_level="AUTOCOMMIT").scalar(select(func.pg_backend_pid()))
            take = func.pg_advisory_lock if wait else func.pg_try_advisory_lock
            yield None if db.scalar(select(take(_ADVISORY_LOCK))) is False else still_held
        finally:
            # Closing the connection frees the lock, and the pool must not lend it out with the lock held.
            db.invalidate()
