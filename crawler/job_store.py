"""A job's access to the store. Every transaction runs in one thread, so the reactor never waits for the database."""

import asyncio
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from engine.errors import Unavailable
from engine.store.database import Connection, Store
from engine.store.scheduling import jobs

logger = logging.getLogger(__name__)

T = TypeVar("T")
Connect = Callable[[], AbstractContextManager[Connection]]

LONGEST_OUTAGE = 90.0  # how long a database server may be away, as for a restart
_SECONDS_BETWEEN_WARNINGS = 10.0


class JobStore:
    """Registers the job in the store, and sends a heartbeat until it is closed.

    Each write first renews the job's row. A job whose hosts were taken over has lost that row, and so can't write.
    """

    def __init__(self, store: Store) -> None:
        self.job_id = uuid.uuid4().hex
        self.home = store.settings.home
        self.stop_requested = False  # from the console
        self._store, self._lease_seconds = store, store.settings.lease_seconds
        self._thread = ThreadPoolExecutor(1, "store")
        self._quiet_until = 0.0
        self._closed = threading.Event()
        self._lock = jobs.lock_of(self.home, self.job_id)
        with store.write() as db:
            self._renewed = now = time.time()
            jobs.remove_dead(db, self.home, now)
            jobs.sweep_lock_files(db, self.home, now)
            self._lock.acquire()
            jobs.register(db, self.job_id, now, now + self._lease_seconds)
        self._heartbeat = threading.Thread(target=self._send_heartbeats, name="heartbeat", daemon=True)
        self._heartbeat.start()

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in one transaction. Once it has begun, it is finished even if the caller is cancelled."""
        return await self._run(self._renewing_transaction, work)

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._run(self._store.read, work)

    def write_later(self, work: Callable[[Connection], object]) -> None:
        """Queue a write that may fail without harm, and don't wait for it."""
        self._thread.submit(_transact, self._store.write, work)

    async def confirm_leases(self) -> None:
        """Renew the job's leases if they are old. Call it before a request: a suspended job may have lost its hosts."""
        if time.time() - self._renewed > self._lease_seconds * 0.8:
            await self.write(lambda db: None)

    async def close(self) -> None:
        """Unregister the job, after the transactions that are queued."""
        self._closed.set()
        await asyncio.wrap_future(self._thread.submit(self._unregister))
        self._thread.shutdown()

    def _unregister(self) -> None:
        self._heartbeat.join()
        with suppress(Unavailable), self._store.write() as db:
            jobs.remove(db, self.job_id)
            self._lock.release()
            Path(self._lock.lock_file).unlink(missing_ok=True)

    async def _run(self, connect: Connect, work: Callable[[Connection], T]) -> T:
        deadline = time.monotonic() + LONGEST_OUTAGE
        while True:
            try:
                return await asyncio.wrap_future(self._thread.submit(_transact, connect, work))
            except Unavailable as error:
                if not self._store.shared or time.monotonic() > deadline:
                    raise
                # Every host of the job meets the same outage.
                if time.monotonic() > self._quiet_until:
                    self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
                    logger.warning("%s Trying again.", error)
                await asyncio.sleep(2)

    @contextmanager
    def _renewing_transaction(self) -> Iterator[Connection]:
        with self._store.write() as db:
            now = time.time()
            self.stop_requested = jobs.renew(db, self.job_id, now, self._lease_seconds)
            self._renewed = now
            yield db

    def _send_heartbeats(self) -> None:
        interval = min(2.0, self._lease_seconds / 4)
        while not self._closed.wait(interval):
            if time.time() - self._renewed >= interval:
                with suppress(Unavailable, jobs.LeaseLost), self._renewing_transaction():
                    pass


def _transact(connect: Connect, work: Callable[[Connection], T]) -> T:
    with connect() as db:
        return work(db)
