"""What a scheduler does for the index: it starts the job that does the work which no crawl's own job does.

That job ranks linked sites together, and indexes what an outage, a crash or another site's crawl has left waiting.
"""

import time
import uuid
from contextlib import closing

from engine.errors import OrbweaveError
from engine.operate import pending_access, repairs
from engine.operate.node_status import INDEX_JOB_PREFIX, NodePool, Outages
from engine.store.database import Store

INDEX = "The index"
STEP_SECONDS = 5
REST_SECONDS = 60

_NO_SITE = "0"  # a job that is told to refresh this site id crawls nothing, and only updates the index


class IndexUpkeep:
    def __init__(self, store: Store, pool: NodePool, outages: Outages) -> None:
        self._store, self._pool, self._outages = store, pool, outages
        self._repair = repairs.IndexRepair(store)
        self._check_due = self._job_due = self._job_began = self._caught_up_at = time.monotonic()

    def step(self, *, is_crawling: bool) -> None:
        try:
            pending_access.write(self._store)  # these can't wait for a job to end
            if self._pool.has_index_job:
                # It rests as long as it ran, so a large installation doesn't rank its links without a pause.
                now = time.monotonic()
                self._job_due = now + max(REST_SECONDS, now - self._job_began)
                return
            if not is_crawling:
                self._repair_index()
            if self._index_briefly(is_crawling):
                self._start_job()
        except OrbweaveError as error:
            self._outages.note(INDEX, error)

    def _repair_index(self) -> None:
        if time.monotonic() >= self._check_due:
            try:
                self._repair.step()
            finally:
                self._check_due = time.monotonic() + repairs.CHECK_SECONDS
            self._outages.end(INDEX)

    def _index_briefly(self, is_crawling: bool) -> bool:
        """Index a little of the backlog, and return whether a job should do the rest.

        Raises if the index can't be written, since a job would only fail.
        """
        now = time.monotonic()
        # While jobs run, much of a backlog is only what they are about to index themselves.
        if is_crawling and now < max(self._job_due, self._caught_up_at + REST_SECONDS):
            return False
        from engine.index.sync import Sync
        from engine.index.sync.backlog import read_backlog

        backlog = read_backlog(self._store, time.time())
        if not (backlog.pages or backlog.unranked):
            self._caught_up_at = now
            return False
        with closing(Sync(self._store)) as sync:
            report = sync.step(STEP_SECONDS, () if is_crawling else None)
        self._outages.end(INDEX)
        return bool(report.written or report.deleted) or now >= self._job_due

    def _start_job(self) -> None:
        for node in sorted(self._pool.loads, key=lambda node: len(self._pool.loads[node])):
            name = INDEX_JOB_PREFIX + uuid.uuid4().hex
            if self._pool.start(node, name, {"due": _NO_SITE}, "bringing the index up to date"):
                self._job_began = time.monotonic()
                self._job_due = self._job_began + REST_SECONDS
                return
