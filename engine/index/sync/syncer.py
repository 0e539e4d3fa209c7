"""Runs the steps of a sync in order, under the sync lock."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache

from engine.config import read_toml
from engine.crawl import scrubbing
from engine.errors import BrokenIndex, DamagedBlob, Unavailable
from engine.index import integrity
from engine.index.backend_choice import open_backend
from engine.index.ranking_profile import load_profile
from engine.index.sync.access import AccessWriter, protect_sites
from engine.index.sync.compose import Composer
from engine.index.sync.index_commit import LOCK_LOST, IndexCommit, SyncReport
from engine.index.sync.ownership import Ownership
from engine.memory import give_back
from engine.signals.changed_pages import note_changes
from engine.signals.prior import PriorWeights
from engine.signals.updating import update_signals
from engine.store import facts
from engine.store.database import Store, chunks
from engine.store.indexing import field_catalog, index_queue, withheld_pages
from engine.store.indexing.sync_lock import sync_lock
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage

COMMIT_EVERY = 25_000  # pages; this bounds the work that a crash undoes
STEP_BATCH = 100

log = logging.getLogger(__name__)


class Sync:
    """Keeps the index in step with the store. Any number may exist, in any processes, and a lock runs one at a time."""

    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self._store, self._clock = store, clock
        self._backend = open_backend(store.settings)
        self._ownership = Ownership(store, self._backend)
        self._cursor = 0

    def check(self) -> None:
        """Raise BadInput if a sync would refuse the weights or the index, so that a crawl can say so at its start."""
        self._weights()
        self._ownership.is_current()

    def write_access(self) -> None:
        """Bring the index up to date on who may see what, and on nothing else. Never waits for another sync."""
        with sync_lock(self._store, wait=False) as held:
            if not self._ownership.is_current():
                return  # it needs rebuilding, which is for `catch_up`
            if held:
                self._send_withheld(held, SyncReport())
            else:
                protect_sites(self._store, self._backend)

    def step(self, seconds: float) -> SyncReport:
        """Index marked pages for about that many seconds, without updating the signals. Never waits for the lock."""
        report, deadline = SyncReport(), time.monotonic() + seconds
        with sync_lock(self._store, wait=False) as held:
            if held is None:
                return report
            if not self._ownership.is_current():
                if self._ownership.remembered():
                    return report  # it needs rebuilding, which is for `catch_up`
                self._build(held, report, {})
            self._send_withheld(held, report)
            with self._commit(held, report) as commit:
                for marks in self._next_marks(deadline):
                    commit.postpone(note_changes(self._store, marks))
                    commit.send(marks)
        return report

    def catch_up(self) -> SyncReport:
        """Bring the signals up to date, and index every marked page. A broken index is rebuilt."""
        return self._sync(rebuild=False)

    def repair(self) -> SyncReport:
        """Like `catch_up`, for callers that were not asked to write: it builds no index in a new place."""
        self._ownership.refuse_other_location()
        return self.catch_up()

    def rebuild(self) -> SyncReport:
        """Work out every signal again, build a new index beside the live one, and swap it in."""
        return self._sync(rebuild=True)

    def close(self) -> None:
        self._backend.close()

    def _sync(self, rebuild: bool) -> SyncReport:
        report = SyncReport()
        with sync_lock(self._store, wait=True) as held:
            assert held is not None
            current = self._ownership.is_live() if rebuild else self._is_sound()
            if current:
                self._send_withheld(held, report)
            rebuild = rebuild or not current
            marks = self._prepare_marks(everything=rebuild)
            if rebuild or (marks and self._needs_fresh_index()):
                with self._store.read() as db:
                    every = dict.fromkeys(page_signals.every_id(db), index_queue.OWN)
                if len(every) > COMMIT_EVERY:
                    # Merging a large index maps hundreds of megabytes. The store's caches make room for that.
                    self._store.close()
                    give_back()
                self._build(held, report, every | marks)
                marks = self._prepare_marks(everything=False)  # what crawls changed meanwhile
            for chunk in chunks(marks.items(), COMMIT_EVERY):
                with self._commit(held, report, len(chunk)) as commit:
                    commit.send(dict(chunk))
        return report

    def _is_sound(self) -> bool:
        """Whether the live index is intact, and only lacks the queued pages. Otherwise it must be rebuilt."""
        current = self._ownership.is_current()
        try:
            integrity.check_thoroughly(self._store, self._backend)
        except BrokenIndex as problem:
            log.warning("%s Rebuilding it from the store.", problem)
            return False
        return current

    def _send_withheld(self, held: Callable[[], bool], report: SyncReport) -> None:
        """Index the pages that must be hidden first, however long the rest of the queue is."""
        with self._store.read() as db:
            marks = withheld_pages.read_marks(db)
        note_changes(self._store, marks)
        with self._commit(held, report, len(marks)) as commit:
            commit.send(marks)

    def _needs_fresh_index(self) -> bool:
        """Whether a field has changed its type, or many pages were indexed during the crawl, before they had signals.

        Replaced documents stay in BM25's statistics for a while, so a new index gives steadier scores than updates do.
        """
        with self._store.read() as db:
            if field_catalog.pending_retyping(db):
                return True
            known, unknown = page_signals.count_digests(db)
        return unknown * 4 >= known and self._backend.count() + self._backend.stale() > known

    def _prepare_marks(self, everything: bool) -> dict[int, int]:
        """Update the signals, setting aside any damaged data. Returns the marks of the pages to index."""
        if everything:
            self._scrub()
        try:
            return self._update_signals(everything)
        except DamagedBlob:
            self._scrub()
            return self._update_signals(everything)

    def _scrub(self) -> None:
        with self._store.read() as db:
            page_ids = page_signals.every_id(db)
        scrubbing.scrub(self._store, page_ids)

    def _update_signals(self, everything: bool) -> dict[int, int]:
        store, now = self._store, self._clock()
        self._mark_outdated(now, everything)
        with store.read() as db:
            noted = index_queue.read(db)
        note_changes(store, noted)
        update_signals(store, now, everything=everything)
        with store.read() as db:
            marks = index_queue.read(db)
        note_changes(
            store, {page: version for page, version in marks.items() if version != noted.get(page, index_queue.OWN)}
        )
        return marks

    def _mark_outdated(self, now: float, everything: bool) -> None:
        """Mark the pages whose prior has expired, or all pages if the weights have changed."""
        weights = self._weights().model_dump()
        with self._store.read() as db:
            reweighed = facts.get(db, "prior") != weights
            outdated = page_signals.every_id(db) if everything or reweighed else page_signals.due_for_review(db, now)
        for chunk in chunks(outdated, 10_000):
            with self._store.write() as db:
                index_queue.add(db, chunk)
                if everything:
                    page_signals.assign(db, chunk, stage=Stage.CHANGED)
        if reweighed:
            with self._store.write() as db:
                facts.put(db, "prior", weights)

    def _weights(self) -> PriorWeights:
        """Read the ranking weights from the file again.

        With cached ones, a running server would undo an edit in the index.
        """
        settings = self._store.settings
        ranking = read_toml(settings.home / "orbweave.toml", missing_ok=True).get("ranking", {})
        return load_profile(settings.model_copy(update={"ranking": ranking})).prior

    def _next_marks(self, deadline: float) -> Iterator[Mapping[int, int]]:
        """Batches of marks, from where the last step stopped, so that often-changed pages don't hold up the others."""
        while True:
            with self._store.read() as db:
                marks = index_queue.read(db, self._cursor, STEP_BATCH)
            self._cursor = max(marks) if len(marks) == STEP_BATCH else 0
            yield marks
            if self._cursor == 0 or time.monotonic() >= deadline:
                return

    @contextmanager
    def _commit(self, held: Callable[[], bool], report: SyncReport, pages: int = 0) -> Iterator[IndexCommit]:
        with ExitStack() as stack:
            writer = cache(lambda: stack.enter_context(self._backend.writer(pages)))  # only if something differs
            composer, access = Composer(self._weights(), self._clock()), AccessWriter(self._store, self._backend)
            commit = IndexCommit(self._store, composer, access, writer, report)
            yield commit
        self._ownership.note_commit()
        commit.record(held)

    def _build(self, held: Callable[[], bool], report: SyncReport, marks: Mapping[int, int]) -> None:
        composer, access = Composer(self._weights(), self._clock()), AccessWriter(self._store, self._backend)
        with self._store.read() as db:
            retyping = field_catalog.pending_retyping(db)
        with self._backend.rebuild(len(marks)) as writer:
            commit = IndexCommit(self._store, composer, access, lambda: writer, report, fresh=True)
            commit.send(marks)
            writer.commit()
            access.write()
            if not held():
                raise Unavailable(LOCK_LOST)
            self._ownership.announce_swap()
        commit.record(held)
        self._ownership.adopt()
        if retyping:
            with self._store.write() as db:
                field_catalog.note_rebuilt(db, retyping)
