"""Writes the pages of the index queue to the backend, and records in the store that they are indexed."""

import pickle
import uuid
from array import array
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from engine.errors import Unavailable
from engine.index.backend import Writer
from engine.index.sync.access import AccessWriter
from engine.index.sync.batches import batches
from engine.index.sync.compose import Composed, Composer
from engine.signals.changed_pages import GONE
from engine.store import facts
from engine.store.database import Store, chunks
from engine.store.indexing import field_catalog, index_queue
from engine.store.signals import page_signals
from engine.store.signals.page_signals import PageSignals, Stage

LOCK_LOST = "The connection to the store broke while the index was being written. The next sync writes it again."

_ROWS = 5000  # in one transaction
_UNCERTAIN = 0  # the digest of a page when it is not known what the index holds


class IndexedState(NamedTuple):
    """The columns of `signals` that describe what the index holds of a page."""

    digest: int
    review_at: float | None
    rejected: str | None
    notes: str


@dataclass(slots=True)
class SyncReport:
    written: int = 0
    deleted: int = 0
    rejected: dict[str, str] = field(default_factory=dict)  # URL and cause


class IndexCommit:
    """The changes of one commit to the index."""

    def __init__(
        self,
        store: Store,
        composer: Composer,
        access: AccessWriter,
        writer: Callable[[], Writer],
        report: SyncReport,
        *,
        fresh: bool = False,
    ) -> None:
        """Start a commit with no changes.

        `fresh` says that the writer is on a new index, which holds nothing whatever the digests say.
        """
        self._store, self._composer, self._writer, self._report, self._fresh = store, composer, writer, report, fresh
        self._access = access
        # A new index has every page in one commit, so what is kept for each page is kept small.
        self._marks: list[Mapping[int, int]] = []
        self._refused: set[int] = set()  # deletions that are tried again
        self._states: list[bytes] = []  # each batch's page ids with their IndexedStates, pickled
        self._unanswered: dict[int, Composed] = {}  # the documents that the writer's next call may still reject
        self._finished: list[int] = []  # gone from the index, and from their groups of copies
        self._sent_pages, self._sent_sites = array("q"), array("q")

    def send(self, marks: Mapping[int, int]) -> None:
        """Write those of the marked pages that differ from what the index holds."""
        self._marks.append(marks)
        for chunk in batches(self._store, marks):
            self._access.write()
            rows, composed = self._compose(chunk)
            if new_fields := {
                name: type_ for one in reversed(composed.values()) for name, type_ in one.new_fields.items()
            }:
                with self._store.write() as db:
                    field_catalog.add_found(db, dict(sorted(new_fields.items())))
                rows, composed = self._compose(chunk)
            self._write([(one, rows[page_id]) for page_id, one in composed.items()])
            self._delete([row for page_id, row in rows.items() if page_id not in composed])
        if self._unanswered:
            self._note_answer(self._writer().write([], []), {})
        self._access.write()  # access may have changed while the last batch was being composed

    def _compose(self, page_ids: list[int]) -> tuple[dict[int, PageSignals], dict[int, Composed]]:
        with self._store.read() as db:
            rows = page_signals.by_ids(db, page_ids)
            return rows, {one.document.id: one for one in self._composer.compose(db, rows)}

    def _write(self, pages: list[tuple[Composed, PageSignals]]) -> None:
        absent = self._access.taken_out
        changed = [(one, row) for one, row in pages if self._fresh or row.page_id in absent or one.digest != row.digest]
        states = {}
        for one, row in pages:
            state = _indexed_state(one, None)
            if state != (row.digest, row.review_at, row.rejected, row.notes):
                states[row.page_id] = state
        self._note_states(states)
        self._report.written += len(changed)
        self._send_to_backend([row for _, row in changed], [one for one, _ in changed], [])

    def _delete(self, rows: list[PageSignals]) -> None:
        causes = {} if self._fresh else self._send_to_backend(rows, [], [row.page_id for row in rows])
        self._refused.update(causes)
        gone = [row for row in rows if row.page_id not in causes]
        self._report.deleted += len(gone)
        self._note_states({row.page_id: IndexedState(_UNCERTAIN, None, None, "") for row in gone})
        self._finished += [row.page_id for row in gone if row.stamp == GONE and row.stage == Stage.SETTLED]

    def _note_states(self, states: Mapping[int, IndexedState]) -> None:
        if states:
            self._states.append(pickle.dumps([(page_id, tuple(state)) for page_id, state in states.items()]))

    def _send_to_backend(self, rows: list[PageSignals], pages: list[Composed], deletions: list[int]) -> dict[int, str]:
        """Returns the deletions that were refused, with their causes."""
        if not rows:
            return {}
        # If we die after the backend has a change but before recording it, the old digest must not be trusted.
        if not self._fresh and (trusted := [row.page_id for row in rows if row.digest != _UNCERTAIN]):
            with self._store.write() as db:
                page_signals.assign(db, trusted, digest=_UNCERTAIN)
        self._sent_pages.extend(row.page_id for row in rows)
        self._sent_sites.extend(row.site_id for row in rows)
        causes = self._writer().write([one.document for one in pages], deletions)
        self._note_answer(causes, {one.document.id: one for one in pages})
        return {page_id: causes[page_id] for page_id in deletions if page_id in causes}

    def _note_answer(self, causes: Mapping[int, str], sent: dict[int, Composed]) -> None:
        """Record which documents the writer has rejected, of those just sent and of the call before."""
        rejected = {page_id: one for page_id, one in (self._unanswered | sent).items() if page_id in causes}
        self._unanswered = {page_id: one for page_id, one in sent.items() if page_id not in causes}
        self._report.written -= len(rejected)
        self._report.rejected |= {one.document.url: causes[page_id] for page_id, one in rejected.items()}
        self._note_states({page_id: _indexed_state(one, causes[page_id]) for page_id, one in rejected.items()})
        if rejected and not self._fresh:
            # What the index still holds of a refused page may be text that has since been withdrawn or protected.
            self._note_answer(self._writer().write([], list(rejected)), {})

    def record(self, still_held: Callable[[], bool]) -> None:
        """Store the new digests and clear the marks. Call this once the backend has committed."""
        write = self._store.write
        if self._fresh or self._sent_pages:
            with write() as db:
                facts.put(db, "index_generation", uuid.uuid4().hex)
        if not still_held():
            # Another sync may have written newer versions, and ours may have landed on top of them.
            with write() as db:
                index_queue.distrust(db, dict(zip(self._sent_pages, self._sent_sites, strict=True)))
            raise Unavailable(LOCK_LOST)
        for states in chunks(chain.from_iterable(map(pickle.loads, self._states)), _ROWS):
            with write() as db:
                page_signals.update(db, IndexedState._fields, dict(states))
        for finished in chunks(self._finished, _ROWS):
            with write() as db:
                page_signals.erase(db, finished)
        done = (mark for marks in self._marks for mark in marks.items() if mark[0] not in self._refused)
        for marks in chunks(done, _ROWS):
            with write() as db:
                index_queue.clear(db, dict(marks))


def _indexed_state(page: Composed, rejection: str | None) -> IndexedState:
    digest = _UNCERTAIN if rejection else page.digest
    return IndexedState(digest, page.review_at, rejection, "\n".join(page.document.notes))
