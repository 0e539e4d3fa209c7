"""Chooses the sites to sync, and locks them."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from engine.config import read_toml
from engine.errors import BrokenIndex
from engine.index import integrity
from engine.index.backend_choice import open_backend
from engine.index.ranking_profile import load_profile
from engine.index.sync.access import protect_sites
from engine.index.sync.backlog import crawling_sites, read_backlog, site_batches
from engine.index.sync.index_commit import SyncReport
from engine.index.sync.locked_sync import LockedSync
from engine.index.sync.ownership import Ownership
from engine.signals.links.site_ranking import SMALL_WORK, rank_together, waiting_sites, with_linked_sites
from engine.signals.prior import PriorWeights
from engine.signals.updating import outdated_sites
from engine.store import facts
from engine.store.crawl import sites
from engine.store.database import SiteIds, Store, chunks
from engine.store.indexing import field_catalog, index_queue, site_access, withheld_pages
from engine.store.indexing.sync_lock import MOST_SITES, ranking_lock, sync_lock
from engine.store.scheduling import heartbeats
from engine.store.signals import page_signals, site_graphs, site_rankings
from engine.workers.second_process import second_process

_MOST_LISTED_SITES = 10_000  # a statement takes only so many parameters
_ROUNDS = 5  # the sync of one site may hand pages over to another, and that to a third

log = logging.getLogger(__name__)


class Sync:
    """Keeps the index in step with the store. Many may run, in any processes, but only one for each site."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self._store, self._clock = store, clock
        self._backend = open_backend(store.settings)
        self._ownership = Ownership(store, self._backend)
        self._is_embedded = store.settings.elasticsearch_url is None
        self._cursors: dict[int, int] = {}

    def check(self) -> None:
        """Raise BadInput if a sync would refuse the weights or the index, so that a crawl can say so at its start."""
        self._weights()
        self._ownership.is_current()

    def write_access(self) -> None:
        """Bring the index up to date on who may see what, and on nothing else. Never waits for another sync."""
        if self._ownership.is_current():  # otherwise it needs rebuilding, which is for `catch_up`
            self._write_access(SyncReport())

    def step(self, seconds: float, site_ids: SiteIds = None) -> SyncReport:
        """Index marked pages for about that many seconds, without updating the signals. Never waits for a lock."""
        report, deadline = SyncReport(), time.monotonic() + seconds
        if not (self._ownership.is_current() or self._create_first_index(report)):
            return report
        self._write_access(report)
        with self._store.read() as db:
            marked = index_queue.count_by_site(db) if site_ids is None else index_queue.sites_with_marks(db, site_ids)
        turn = {site_id: place for place, site_id in enumerate(self._cursors)}
        chosen = sorted(marked, key=lambda site_id: turn.get(site_id, -1))[:MOST_SITES]
        with self._locked(chosen, report, wait=False) as sync:
            if sync and self._ownership.is_current():
                sync.step([one for one in chosen if one in (sync.lock.site_ids or ())], self._cursors, deadline)
        return report

    def catch_up(self, site_ids: SiteIds = None) -> SyncReport:
        """Bring the signals of these sites up to date, and index their marked pages. A broken index is rebuilt.

        The work follows the size of these sites. Without any named, it covers all but those that are being crawled.
        """
        report = SyncReport()
        with self._store.read() as db:
            allowance = math.inf if site_ids is None else SMALL_WORK + site_graphs.count_urls(db, site_ids)
        self._apply_new_weights()
        self._rebuild_if_broken(report, allowance)
        self._write_access(report)
        own = self._outdated_sites() if site_ids is None else dict.fromkeys(site_ids, 0)
        self._sync_own(own, report)
        self._sync_across_sites(own, report, allowance)
        return report

    def repair(self) -> SyncReport:
        """Like `catch_up`, for callers that were not asked to write: it builds no index in a new place."""
        self._ownership.refuse_other_location()
        return self.catch_up()

    def rebuild(self) -> SyncReport:
        """Work out every signal again, build a new index beside the live one, and swap it in."""
        report = SyncReport()
        self._apply_new_weights()
        with self._locked(None, report, wait=True) as sync:
            assert sync is not None
            if self._ownership.is_live():
                sync.send_withheld()
            sync.rebuild()
        return report

    def close(self) -> None:
        self._backend.close()

    @contextmanager
    def _locked(
        self, site_ids: SiteIds, report: SyncReport, *, wait: bool, whole_index: bool = False
    ) -> Iterator[LockedSync | None]:
        with sync_lock(self._store, site_ids, wait=wait, whole_index=whole_index) as lock, second_process():
            store, backend, ownership = self._store, self._backend, self._ownership
            yield LockedSync(store, backend, ownership, lock, self._weights(), self._clock, report) if lock else None

    def _create_first_index(self, report: SyncReport) -> bool:
        """Create an empty index if the store has never had one. Returns whether there is now a usable index."""
        if self._ownership.remembered():
            return False
        with self._locked(None, report, wait=False) as sync:
            if sync and not self._ownership.remembered():
                sync.build({})
        return self._ownership.is_current()

    def _rebuild_if_broken(self, report: SyncReport, allowance: float) -> None:
        if self._ownership.is_current() and not self._damage(allowance):
            return
        with self._locked(None, report, wait=True) as sync:
            assert sync is not None
            # Another sync may have been replacing the index, or has repaired it meanwhile.
            is_current = self._ownership.is_current()
            if damage := self._damage(math.inf):
                log.warning("%s Rebuilding it from the store.", damage)
            if damage or not is_current:
                sync.rebuild()

    def _damage(self, allowance: float) -> BrokenIndex | None:
        """What is wrong with the index. A large one is checked less closely, and `serve` and `schedule` do the rest."""
        try:
            is_small = self._backend.count() <= allowance
            (integrity.check_thoroughly if is_small else integrity.check_present)(self._store, self._backend)
        except BrokenIndex as problem:
            return problem
        return None

    def _write_access(self, report: SyncReport) -> None:
        with self._store.read() as db:
            site_ids = site_access.unwritten(db).keys() | withheld_pages.site_ids(db)
        for chunk in chunks(sorted(site_ids), MOST_SITES):
            with self._locked(chunk, report, wait=False) as sync:
                if sync:
                    sync.send_withheld()
        if site_ids:
            protect_sites(self._store, self._backend)

    def _outdated_sites(self) -> dict[int, int]:
        backlog = read_backlog(self._store, self._clock())
        return {**dict.fromkeys(outdated_sites(self._store, self._clock()) - backlog.crawling, 0), **backlog.pages}

    def _sync_own(self, pages: Mapping[int, int], report: SyncReport) -> None:
        """Sync some sites, given with the number of pages that each has waiting, and wait for their locks."""
        with self._store.read() as db:
            is_retyped = field_catalog.pending_retyping(db) is not None
        if is_retyped or self._is_worth_a_new_index(pages):
            site_ids = pages if len(pages) <= _MOST_LISTED_SITES else None
            with self._locked(site_ids, report, wait=is_retyped or self._is_embedded, whole_index=True) as sync:
                if sync:
                    sync.catch_up(may_replace_index=True)
                    return
        self._for_each_batch(pages, report, LockedSync.catch_up, wait=True)

    def _for_each_batch(
        self, pages: Mapping[int, int], report: SyncReport, work: Callable[[LockedSync], None], *, wait: bool
    ) -> set[int]:
        """Lock these sites a few at a time, and work on them. Returns those that were skipped, as they were taken.

        With `wait`, it waits for each of those at the end. So it never holds a site while it waits for another.
        """
        taken = set(pages)
        for batch in site_batches(pages):
            with self._locked(batch, report, wait=wait and self._is_embedded) as sync:
                if sync:
                    work(sync)
                    taken -= sync.lock.site_ids or set()
        while wait and taken:
            with self._locked([taken.pop()], report, wait=True) as sync:
                assert sync is not None
                work(sync)
        return taken

    def _is_worth_a_new_index(self, site_ids: Collection[int]) -> bool:
        """Whether building one would cost at most a few times these sites' new pages, and hold up no other job."""
        if not self._is_embedded and crawling_sites(self._store).difference(site_ids):
            return False
        with self._store.read() as db:
            new = page_signals.count_new(db, site_ids)
        return new > 0 and new * 5 >= self._backend.count()

    def _sync_across_sites(self, own: Collection[int], report: SyncReport, allowance: float) -> None:
        """Rank linked sites together, and index what that and the own sites' syncs have changed on other sites.

        With a limited allowance it waits for no lock, and leaves large work to a scheduler's index job. On a cluster
        it leaves all of it.
        """
        is_limited = allowance < math.inf
        with self._store.read() as db:
            may_leave = is_limited and bool(heartbeats.running(db, time.time()))
        if may_leave and not self._is_embedded:
            return
        self._rank_linked_sites(own, report, allowance)
        done: Counter[int] = Counter()
        for _ in range(_ROUNDS):
            waiting = read_backlog(self._store, self._clock()).pages
            if not waiting or waiting == done or (may_leave and waiting.total() > allowance):
                return
            self._for_each_batch(done := waiting, report, LockedSync.catch_up, wait=not is_limited)

    def _rank_linked_sites(self, own: Collection[int], report: SyncReport, allowance: float) -> None:
        """No site is locked while the graph is ranked. Each is locked only to store and index its own new ranks."""
        store, crawling = self._store, crawling_sites(self._store)
        with ranking_lock(store) as is_free:
            with store.read() as db:
                waiting = waiting_sites(db, self._clock()) - crawling if is_free else set()
                own_first = sorted(waiting, key=lambda site_id: (site_id not in own, site_id))
                if not (site_ids := with_linked_sites(db, own_first, allowance)):
                    return
            ranking = rank_together(store, site_ids, self._clock())

            def store_ranks(sync: LockedSync) -> None:
                ranking.store(store, sync.lock.site_ids or ())
                sync.catch_up()

            crawling = crawling_sites(store)
            idle = {site_id: state.pages for site_id, state in ranking.sites.items() if site_id not in crawling}
            skipped = self._for_each_batch(idle, report, store_ranks, wait=allowance == math.inf)
            with store.write() as db:
                site_rankings.make_provisional(db, skipped | (crawling & site_ids))

    def _apply_new_weights(self) -> None:
        """Queue every page, if the weights of the prior have changed."""
        weights = self._weights().model_dump()
        with self._store.read() as db:
            if (last := facts.get(db, "prior")) == weights:
                return
            site_ids = sites.by_ids(db, None) if last else ()
        for site_id in site_ids:
            with self._store.write() as db:
                index_queue.mark_site(db, site_id)
        with self._store.write() as db:
            facts.put(db, "prior", weights)

    def _weights(self) -> PriorWeights:
        """Read the ranking weights from the file again.

        With cached ones, a running server would undo an edit in the index.
        """
        settings = self._store.settings
        ranking = read_toml(settings.home / "orbweave.toml", missing_ok=True).get("ranking", {})
        return load_profile(settings.model_copy(update={"ranking": ranking})).prior
