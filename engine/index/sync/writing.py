"""Handing marked pages to the backend, and recording that it has them."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from engine.errors import Unavailable
from engine.index.backend import Writer
from engine.index.sync.compose import Composer
from engine.index.sync.intake import GONE
from engine.store import facts, signals
from engine.store.database import Store, chunks
from engine.store.signals import Signals, Stage

BATCH = 200
_UNCERTAIN = 0


@dataclass(slots=True)
class SyncReport:
    written: int = 0
    deleted: int = 0
    rejected: dict[str, str] = field(default_factory=dict)  # URL and cause


class Delivery:
    """The changes of one commit to the index."""

    def __init__(self, store: Store, composer: Composer, report: SyncReport, *, fresh: bool = False) -> None:
        """`fresh` says that the writer is on a new index, which holds nothing whatever the digests say."""
        self._store, self._composer, self._report, self._fresh = store, composer, report, fresh
        self._marks: dict[int, int] = {}
        self._rows: dict[int, tuple[int, float | None, str | None, str]] = {}  # digest, review_at, rejected, notes
        self._finished: list[int] = []  # gone from the index, and from their groups of copies
        self._sent: list[int] = []

    def send(self, writer: Callable[[], Writer], marks: Mapping[int, int]) -> None:
        """Write those of the marked pages that differ from what the index holds."""
        with self._store.read() as db:
            rows = signals.by_ids(db, marks)
            composed = {one.document.id: one for one in self._composer.compose(db, rows)}
        digests = {page_id: one.digest() for page_id, one in composed.items()}
        changed = [page_id for page_id in composed if self._fresh or digests[page_id] != rows[page_id].digest]
        gone = [row for row in rows.values() if row.page_id not in composed]
        deletions = [] if self._fresh else [row.page_id for row in gone]
        causes = {}
        if changed or deletions:
            self._doubt([rows[page_id] for page_id in changed + deletions])
            causes = writer().write([composed[page_id].document for page_id in changed], deletions)
            self._sent += changed + deletions
        if outdated := [page_id for page_id in causes if page_id in composed and not self._fresh]:
            # What the index still holds of a refused page may be text that has since been withdrawn or protected.
            writer().write([], outdated)
        for page_id, one in composed.items():
            digest = _UNCERTAIN if page_id in causes else digests[page_id]
            now = digest, one.review_at, causes.get(page_id), "\n".join(one.document.notes)
            if now != (rows[page_id].digest, rows[page_id].review_at, rows[page_id].rejected, rows[page_id].notes):
                self._rows[page_id] = now
        self._finished += [row.page_id for row in gone if row.stamp == GONE and row.stage == Stage.SETTLED]
        self._rows |= {row.page_id: (_UNCERTAIN, None, None, "") for row in gone}
        # A deletion that was refused stays marked, and so is tried again.
        self._marks |= {page: version for page, version in marks.items() if page in composed or page not in causes}
        self._finished = [page_id for page_id in self._finished if page_id not in causes]
        self._report.written += sum(page_id not in causes for page_id in changed)
        self._report.deleted += sum(page_id not in causes for page_id in deletions)
        self._report.rejected |= {composed[page].document.url: causes[page] for page in causes if page in composed}

    def _doubt(self, rows: list[Signals]) -> None:
        """If we die after the backend has a change but before recording it, the old digest must not be trusted."""
        if trusted := [row for row in rows if row.digest != _UNCERTAIN and not self._fresh]:
            with self._store.write() as db:
                signals.assign(db, [row.page_id for row in trusted], digest=_UNCERTAIN)

    @property
    def changes_index(self) -> bool:
        return self._fresh or bool(self._sent)

    def record(self, still_held: Callable[[], bool]) -> None:
        """Call this once the backend has committed."""
        if not still_held():
            with self._store.write() as db:
                signals.assign(db, self._sent, digest=_UNCERTAIN, stage=Stage.CHANGED)
                signals.mark_again(db, self._sent)
            raise Unavailable("The connection to the store broke while the index was written. The next sync mends it.")
        if self.changes_index:
            with self._store.write() as db:
                facts.put(db, "index_generation", uuid.uuid4().hex)
        for chunk in chunks(self._rows, 5000):
            with self._store.write() as db:
                signals.update(db, ("digest", "review_at", "rejected", "notes"), {id: self._rows[id] for id in chunk})
        for chunk in chunks(self._finished, 5000):
            with self._store.write() as db:
                signals.erase(db, chunk)
        for chunk in chunks(self._marks, 5000):
            with self._store.write() as db:
                signals.clear_marks(db, {page_id: self._marks[page_id] for page_id in chunk})
