"""Gathers visits into batches, since one transaction for each visit would cost more than the visit itself."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from crawler.job_status import JobStatus
from engine.model import Page, Visit

LARGEST_BATCH = 512
LARGEST_BATCH_BYTES = 16 * 2**20
LONGEST_WAIT = 1.0  # bounds the work that a crash can undo


class VisitBatches:
    def __init__(self, write: Callable[[list[Visit]], Awaitable[list[Page | None]]], status: JobStatus) -> None:
        """Start with an empty batch.

        `write` stores one batch, and returns the page of each visit. If it raises, the job fails.
        """
        self._write, self._status = write, status
        self._batch: list[tuple[Visit, asyncio.Future[Page | None]]] = []
        self._bytes = 0
        self._full = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None
        self._wait, self._began = 0.01, time.monotonic()

    async def add(self, visit: Visit, *, urgent: bool) -> Page | None:
        """Add a visit to the batch, and return its page once that is committed, or None.

        An urgent visit doesn't wait for others to come.
        """
        committed: asyncio.Future[Page | None] = asyncio.get_running_loop().create_future()
        self._batch.append((visit, committed))
        self._bytes += visit.downloaded
        if urgent or len(self._batch) >= LARGEST_BATCH or self._bytes >= LARGEST_BATCH_BYTES:
            self._full.set()
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_batches())
        return await committed

    async def flush(self) -> None:
        if self._writer:
            self._full.set()
            await self._writer

    async def _write_batches(self) -> None:
        while self._batch:
            timer = asyncio.get_running_loop().call_later(self._wait, self._full.set)
            await self._full.wait()
            timer.cancel()
            self._full.clear()
            batch, self._batch, self._bytes = self._batch, [], 0
            started = time.monotonic()
            try:
                pages = await self._write([visit for visit, _ in batch])
            except Exception as error:
                self._status.fail(error)
                pages = [None] * len(batch)
            # Batches grow until their fixed cost is a small share of the time. Nothing goes on beside the last one, so
            # each stays a small share of the whole crawl too.
            now = time.monotonic()
            self._wait = min(10 * (now - started), (now - self._began) / 8, LONGEST_WAIT)
            for (_, committed), page in zip(batch, pages, strict=True):
                if not committed.done():
                    committed.set_result(page)
        self._writer = None
