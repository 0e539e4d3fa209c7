"""Keeps the index close behind the store during a crawl, and brings it up to date at the end."""

import logging
import signal
import threading
import time
from collections.abc import Collection
from contextlib import closing, suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from crawler.job_status import JobStatus
from engine.errors import OrbweaveError, Unavailable
from engine.operate.reextraction import extract_outdated
from engine.store.database import Store

if TYPE_CHECKING:
    from engine.index.sync import Sync

logger = logging.getLogger(__name__)

# A slow crawl is indexed in its idle time. A fast crawl gives indexing little time, because most pages are indexed
# again at its end anyway.
SHORTEST_STEP = 0.1
LONGEST_STEP = 1.5
LEAST_PAUSE = 3.0
PAUSE_OF_FAST_CRAWL = 30.0
PAUSE_AFTER_OUTAGE = 15.0

_START_SECONDS = 0.5  # the first requests follow one another, and another thread would hold up each
_LEAST_IDLE = 0.4  # a crawl whose process idles for less of the time is a fast one


def check_index(store: Store) -> None:
    """Raise if a job could not write to the index. An outage of the cluster is ignored, so the crawl can go on."""
    if store.shared or store.settings.elasticsearch_url:
        from engine.index.sync import Sync

        with suppress(Unavailable), closing(Sync(store)) as sync:
            sync.check()


class IndexUpdater:
    def __init__(self, store: Store, status: JobStatus, site_ids: Collection[int], *, every_site: bool = False) -> None:
        """`site_ids` are the job's own sites. With `every_site`, it ends by bringing all others up to date too."""
        self._site_ids, self._every_site = site_ids, every_site
        self.finishing = False  # the crawl is over, and only the index is left
        self._store, self._status = store, status
        self._crawl_ended = threading.Event()
        self._follower: threading.Thread | None = None

    def follow(self) -> None:
        """From now on, index the stored pages in a background thread."""
        if self._follower is None:
            self._follower = threading.Thread(target=self._follow, name="index", daemon=True)
            self._follower.start()

    def finish(self) -> int:
        """Index all that is left. Returns the number of pages that this last step wrote or deleted."""
        self._crawl_ended.set()
        if self._follower:
            self._follower.join()
        self.finishing, status = True, self._status
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL if status.ending == "stopped" else _quit_on_second_signal)
        try:
            if status.ending != "stopped":
                extract_outdated(self._store)
            with closing(self._sync) as sync:
                report = sync.catch_up(None if self._every_site else self._site_ids)
        except OrbweaveError as error:
            status.add_problem(
                f"The pages are stored, but the index is behind. {error} The next crawl or reindex catches up."
            )
        except Exception as error:
            status.fail(error)
        else:
            for url, cause in list(report.rejected.items())[:10]:
                status.add_problem(f"The index rejected {url}: {cause}")
            return report.written + report.deleted
        return 0

    @cached_property
    def _sync(self) -> "Sync":
        from engine.index.sync import Sync

        return Sync(self._store)

    def _follow(self) -> None:
        self._crawl_ended.wait(_START_SECONDS)
        import_module("engine.index.sync")  # now, while the other cores have pages to extract
        pause, worked = LEAST_PAUSE - _START_SECONDS, time.process_time()
        while not self._crawl_ended.wait(pause):
            idle = 1 - (time.process_time() - worked) / pause
            seconds, started = max(SHORTEST_STEP, idle * LONGEST_STEP), time.monotonic()
            try:
                self._sync.step(seconds, self._site_ids)
            except OrbweaveError as error:
                logger.warning("The index is falling behind, and the crawl goes on. %s", error)
                pause = PAUSE_AFTER_OUTAGE
            else:
                usual = PAUSE_OF_FAST_CRAWL if idle < _LEAST_IDLE else LEAST_PAUSE
                pause = max(usual, 5 * (time.monotonic() - started - seconds))
            worked = time.process_time()


def _quit_on_second_signal(number: int, _frame: object) -> None:
    logger.warning("Finishing the index. Send the signal again to leave that to the next run.")
    signal.signal(number, signal.SIG_DFL)
