"""Records the visits of the `site` spider. One transaction holds a batch's outcomes, its links and the frontier."""

from collections.abc import Callable, Sequence

from crawler.job_status import JobStatus
from crawler.job_store import JobStore
from crawler.visit_batches import VisitBatches
from engine.crawl.cross_site_links import OtherSites
from engine.crawl.recording import Recording, SiteRun
from engine.model import Page, Visit
from engine.store.database import Connection


class VisitRecorder:
    def __init__(self, store: JobStore, other_sites: OtherSites, status: JobStatus) -> None:
        self.fetching = 0  # visits that have no outcome yet: while there are some, a batch waits for more
        self._store, self._other_sites = store, other_sites
        self._runs: dict[int, SiteRun] = {}  # by site id
        self._on_queued: dict[int, Callable[[str], None]] = {}
        self._batches = VisitBatches(self.record_now, status)

    @property
    def site_ids(self) -> list[int]:
        """The sites that are being crawled."""
        return list(self._runs)

    def open_site(self, run: SiteRun, on_queued: Callable[[str], None]) -> None:
        """Accept a site's visits. `on_queued` is called with each host that their links give new work to."""
        self._runs[run.site.id], self._on_queued[run.site.id] = run, on_queued

    def close_site(self, site_id: int) -> None:
        self._runs.pop(site_id, None)
        self._on_queued.pop(site_id, None)

    async def record(self, visit: Visit) -> Page | None:
        """Add a visit to the next batch, and return its page once that is committed. None if it was not stored."""
        # With nothing being fetched, the crawl can't go on until this batch's links are in the frontier.
        return await self._batches.add(visit, urgent=not self.fetching)

    async def record_now(self, visits: Sequence[Visit]) -> list[Page | None]:
        """Store visits in a transaction of their own, and return the page of each."""
        runs = dict(self._runs)

        def work(db: Connection) -> Recording:
            recording = Recording(db, runs, self._other_sites)
            recording.record([visit for visit in visits if visit.page.site_id in runs])
            return recording

        recording = await self._store.write(work)
        for site_id, host in recording.hosts:
            if on_queued := self._on_queued.get(site_id):
                on_queued(host)
        return [recording.states.get(visit.page.id) for visit in visits]

    async def flush(self) -> None:
        await self._batches.flush()
