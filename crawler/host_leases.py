"""Leases on hosts. Only the job that holds a host's lease sends it requests, so politeness needs no coordination."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from crawler.job_store import JobStore
from engine.store.scheduling import jobs

logger = logging.getLogger(__name__)


class HostTaken(Exception):
    """Another job has the host, and did not give it up in time."""


class HostLeases:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._users: Counter[str] = Counter()  # by host: several sites of one job may share a lease

    @asynccontextmanager
    async def holding(self, host: str, timeout: float) -> AsyncIterator[None]:
        """Hold a host's lease for a `with` block.

        Raises HostTaken if another job still has it after `timeout` seconds.
        """
        store = self._store
        # Counted before the wait, so that another site's release can't come between taking the lease and using it.
        self._users[host] += 1
        try:
            await self._acquire(host, time.monotonic() + timeout)
            yield
        finally:
            self._users[host] -= 1
            if not self._users[host]:
                del self._users[host]
                # If this fails, the lease is released when the job ends, or is found dead.
                store.write_later(lambda db: jobs.release(db, store.job_id, host))

    async def _acquire(self, host: str, deadline: float) -> None:
        store, warned = self._store, False
        while holder := await store.write(lambda db: jobs.acquire(db, store.job_id, host, store.home, time.time())):
            if time.monotonic() >= deadline:
                raise HostTaken(f"{host} is being crawled by {holder}")
            if not warned:
                logger.warning("Waiting for %s, which is being crawled by %s.", host, holder)
                warned = True
            await asyncio.sleep(0.5)
