"""The steps of a sync that run while its sites are locked."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache

from engine.crawl import scrubbing
from engine.errors import DamagedBlob, Unavailable
from engine.index.backend import Backend
from engine.index.sync.access import AccessWriter
from engine.index.sync.compose import Composer
from engine.index.sync.index_commit import LOCK_LOST, IndexCommit, SyncReport
from engine.index.sync.ownership import Ownership
from engine.memory import give_back
from engine.signals.changed_pages import note_changes, take_handovers
from engine.signals.prior import PriorWeights
from engine.signals.updating import update_signals
from engine.store.database import Store, chunks
from engine.store.indexing import field_catalog, index_queue, withheld_pages
from engine.store.indexing.sync_lock import SyncLock
from engine.store.signals import page_signals
from engine.store.signals.page_signals import Stage

COMMIT_EVERY = 25_000  # pages; this bounds the work that a crash undoes
# A step's batches grow, so that it ends near its deadline even if the pages are long.
FIRST_STEP_BATCH, STEP_BATCH = 10, 100


@dataclass(frozen=True, slots=True)
class LockedSync:
    """Works on the sites of one lock, and on no others. Only a rebuild, which has the whole index, reads them all."""

    store: Store
    backend: Backend
    ownership: Ownership
    lock: SyncLock
    weights: PriorWeights
    clock: Callable[[], float]
    report: SyncReport

    def send_withheld(self) -> None:
        """Index the pages that must be hidden first, however long the rest of the queue is."""
        with self.store.read() as db:
            marks = withheld_pages.read_marks(db, self.lock.site_ids)
        note_changes(self.store, marks)
        with self._commit(len(marks)) as commit:
            commit.send(marks)

    def step(self, site_ids: Iterable[int], cursors: dict[int, int], deadline: float) -> None:
        """Index marked pages until the deadline, without updating the signals.

        `cursors` has the page where each site's last step stopped, so that often-changed pages don't hold up others.
        """
        take_handovers(self.store, self.lock.site_ids)
        with self._commit() as commit:
            for marks in self._next_marks(site_ids, cursors):
                note_changes(self.store, marks)
                commit.send(marks)
                if time.monotonic() >= deadline:
                    return

    def catch_up(self, *, may_replace_index: bool = False) -> None:
        """Bring the signals up to date, and index every marked page."""
        self.send_withheld()
        marks = self._prepare_marks(everything=False)
        if may_replace_index and self._needs_fresh_index():
            self._build_all(marks)
        else:
            self._send(marks)

    def rebuild(self) -> None:
        """Work out every signal again, build a new index beside the live one, and swap it in."""
        self._scrub()
        self._build_all(self._prepare_marks(everything=True))

    def build(self, marks: Mapping[int, int]) -> None:
        """Replace the index with one of these pages."""
        composer, access = Composer(self.weights, self.clock()), AccessWriter(self.store, self.backend, None)
        with self.store.read() as db:
            retyping = field_catalog.pending_retyping(db)
        with self.backend.rebuild(len(marks)) as writer:
            commit = IndexCommit(self.store, composer, access, lambda: writer, self.report, fresh=True)
            commit.send(marks)
            writer.commit()
            access.write()
            if not self.lock.still_held():
                raise Unavailable(LOCK_LOST)
            self.ownership.announce_swap()
        commit.record(self.lock.still_held)
        self.ownership.adopt()
        if retyping:
            with self.store.write() as db:
                field_catalog.note_rebuilt(db, retyping)

    def _build_all(self, marks: dict[int, int]) -> None:
        with self.store.read() as db:
            for page_id in page_signals.every_id(db):
                marks.setdefault(page_id, index_queue.OWN)
        if len(marks) > COMMIT_EVERY:
            # Merging a large index maps hundreds of megabytes. The store's caches make room for that.
            self.store.close()
            give_back()
        self.build(marks)
        self._send(self._prepare_marks(everything=False))  # what crawls changed meanwhile

    def _send(self, marks: Mapping[int, int]) -> None:
        for chunk in chunks(marks.items(), COMMIT_EVERY):
            with self._commit(len(chunk)) as commit:
                commit.send(dict(chunk))

    def _needs_fresh_index(self) -> bool:
        """Whether a field has changed its type, or many pages were indexed during the crawl, before they had signals.

        Replaced documents stay in BM25's statistics for a while, so a new index gives steadier scores than updates do.
        """
        with self.store.read() as db:
            if field_catalog.pending_retyping(db):
                return True
            known, unknown = page_signals.count_digests(db)
        return unknown > 0 and unknown * 4 >= known and self.backend.count() + self.backend.stale() > known

    def _prepare_marks(self, everything: bool) -> dict[int, int]:
        """Update the signals, setting aside any damaged data. Returns the marks of the pages to index."""
        try:
            return self._update_signals(everything)
        except DamagedBlob:
            self._scrub()
            return self._update_signals(everything)

    def _scrub(self) -> None:
        with self.store.read() as db:
            page_ids = page_signals.every_id(db)
        scrubbing.scrub(self.store, page_ids)

    def _update_signals(self, everything: bool) -> dict[int, int]:
        store, site_ids, now = self.store, self.lock.site_ids, self.clock()
        self._mark_outdated(now, everything)
        with store.read() as db:
            noted = index_queue.read(db, site_ids)
        note_changes(store, noted)
        update_signals(store, site_ids, now, everything=everything)
        with store.read() as db:
            marks = index_queue.read(db, site_ids)
        note_changes(
            store, {page: version for page, version in marks.items() if version != noted.get(page, index_queue.OWN)}
        )
        return marks

    def _mark_outdated(self, now: float, everything: bool) -> None:
        """Mark the pages whose prior has expired."""
        with self.store.read() as db:
            site_ids = self.lock.site_ids
            outdated = page_signals.every_id(db) if everything else page_signals.due_for_review(db, site_ids, now)
        for chunk in chunks(outdated, 10_000):
            with self.store.write() as db:
                index_queue.add(db, chunk)
                if everything:
                    page_signals.assign(db, chunk, stage=Stage.CHANGED)

    def _next_marks(self, site_ids: Iterable[int], cursors: dict[int, int]) -> Iterator[dict[int, int]]:
        """Batches of marks. A site whose turn ends goes to the end of `cursors`, and so has its next turn last."""
        size = FIRST_STEP_BATCH
        for site_id in site_ids:
            while True:
                with self.store.read() as db:
                    marks = index_queue.read_after(db, site_id, cursors.pop(site_id, 0), size)
                cursors[site_id] = max(marks) if len(marks) == size else 0
                yield marks
                size = min(2 * size, STEP_BATCH)
                if not cursors[site_id]:
                    break

    @contextmanager
    def _commit(self, pages: int = 0) -> Iterator[IndexCommit]:
        with ExitStack() as stack:
            writer = cache(lambda: stack.enter_context(self.backend.writer(pages)))  # only if something differs
            access = AccessWriter(self.store, self.backend, self.lock.site_ids)
            commit = IndexCommit(self.store, Composer(self.weights, self.clock()), access, writer, self.report)
            yield commit
        self.ownership.note_commit()
        commit.record(self.lock.still_held)
