"""A job's standing in the store: its heartbeat, its leases on hosts, and the fence on its writes."""

import asyncio
import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from engine.errors import Unavailable
from engine.store.database import Connection, Store
from engine.store.scheduling import jobs

logger = logging.getLogger(__name__)

T = TypeVar("T")

STORE_PATIENCE = 90.0  # how long a database server may be away, as for a restart
_WARNING_SECONDS = 10.0


class HostTaken(Exception):
    """Another job has the host, and did not give it up in time."""


class Leases:
    def __init__(self, store: Store) -> None:
        self.job_id = uuid.uuid4().hex
        self.stop_requested = False
        self._store, self._home, self._seconds = store, store.settings.home, store.settings.lease_seconds
        self._held: Counter[str] = Counter()
        self._quiet_until = 0.0
        self._closed = threading.Event()
        self._lock = jobs.lock_of(self._home, self.job_id)
        self._renewed = now = time.time()
        with store.write() as db:
            jobs.bury_dead(db, self._home, now)
            jobs.sweep_lock_files(db, self._home, now)
            self._lock.acquire()
            jobs.register(db, self.job_id, now, now + self._seconds)
        self._heart = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._heart.start()

    async def write(self, work: Callable[[Connection], T]) -> T:
        """One transaction, which commits only while this job still has its leases."""
        return await self._persist(self._fenced, work)

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._persist(self._store.read, work)

    async def confirm(self) -> None:
        """Before a request: a job that has been frozen must learn whether its hosts are still its own."""
        if time.time() - self._renewed > self._seconds * 0.8:
            await self.write(lambda db: None)

    @asynccontextmanager
    async def holding(self, host: str, patience: float) -> AsyncIterator[None]:
        deadline, told = time.monotonic() + patience, False
        while not self._held[host] and (holder := await self._acquire(host)):
            if time.monotonic() >= deadline:
                raise HostTaken(f"{host} is being crawled by {holder}")
            if not told:
                logger.warning("Waiting for %s, which is being crawled by %s.", host, holder)
                told = True
            await asyncio.sleep(0.5)
        self._held[host] += 1
        try:
            yield
        finally:
            self._held[host] -= 1
            if not self._held[host]:
                del self._held[host]
                # What can't be released now is released when the job retires, or is found dead.
                with suppress(Unavailable), self._store.write() as db:
                    jobs.release(db, self.job_id, host)

    def close(self) -> None:
        self._closed.set()
        self._heart.join()
        with suppress(Unavailable), self._store.write() as db:
            jobs.retire(db, self.job_id)
            self._lock.release()
            Path(self._lock.lock_file).unlink(missing_ok=True)

    async def _acquire(self, host: str) -> jobs.JobRecord | None:
        return await self.write(lambda db: jobs.acquire(db, self.job_id, host, self._home, time.time()))

    async def _persist(
        self, connect: Callable[[], AbstractContextManager[Connection]], work: Callable[[Connection], T]
    ) -> T:
        deadline = time.monotonic() + STORE_PATIENCE
        while True:
            try:
                with connect() as db:
                    return work(db)
            except Unavailable as error:
                await self._outwait(error, deadline)

    async def _outwait(self, error: Unavailable, deadline: float) -> None:
        if not self._store.shared or time.monotonic() > deadline:
            raise error
        # Every host of the job meets the same outage.
        if time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + _WARNING_SECONDS
            logger.warning("%s Trying again.", error)
        await asyncio.sleep(2)

    @contextmanager
    def _fenced(self) -> Iterator[Connection]:
        with self._store.write() as db:
            now = time.time()
            self.stop_requested = jobs.renew(db, self.job_id, now, self._seconds)
            self._renewed = now
            yield db

    def _beat(self) -> None:
        interval = min(2.0, self._seconds / 4)
        while not self._closed.wait(interval):
            if time.time() - self._renewed < interval:
                continue
            with suppress(Unavailable, jobs.LeaseLost), self._fenced():
                pass
