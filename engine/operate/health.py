"""Whether this installation can answer searches. Anyone may read the answer, so causes go to the log alone."""

import logging
import threading
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from engine.errors import OrbweaveError
from engine.store import facts
from engine.store.database import Store
from engine.store.reports import installation_totals

PATIENCE_SECONDS = 3

log = logging.getLogger(__name__)
_lock = threading.Lock()
_latest: WeakKeyDictionary[Store, Future["Health"]] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Health:
    ok: bool
    store: str  # ok, unavailable or unknown
    index: str  # ok, empty, lost, unavailable or unknown
    message: str
    documents: int | None = None


def check(store: Store) -> Health:
    """Answer within PATIENCE_SECONDS. Callers share one examination, so a server that hangs holds one thread."""
    with _lock:
        # The first one imports the index's libraries, too.
        patience = PATIENCE_SECONDS * (1 if store in _latest else 4)
        if (answer := _latest.get(store)) is None or answer.done():
            answer = _latest[store] = Future()
            threading.Thread(target=_answer, args=(store, answer), daemon=True).start()
    try:
        return answer.result(patience)
    except TimeoutError:
        return Health(False, "unknown", "unknown", f"The store or the index took over {patience} s to answer.")


def _answer(store: Store, answer: Future[Health]) -> None:
    try:
        answer.set_result(_examine(store))
    except Exception as error:
        answer.set_exception(error)


def _examine(store: Store) -> Health:
    from engine.index.backend import open_backend
    from engine.index.sync.ownership import Ownership

    if not _readable(store):
        return Health(False, "unavailable", "unknown", "The store can't be read. The log says why.")
    try:
        with closing(open_backend(store.settings)) as backend:
            with store.read() as db:
                expected = installation_totals.any_indexed(db)
            backend.reader()  # refuses one that is outdated or damaged
            identity, documents = backend.identity(), backend.count()
            # None while a new index is being swapped in.
            ours = Ownership(store, backend).remembered().get("identity")
    except OrbweaveError as error:
        log.warning("%s", error)
        return Health(False, "ok", "unavailable", "The index can't be read. The log says why.")
    if expected and (not documents or ours not in (None, identity)):
        return Health(False, "ok", "lost", "The store's index is gone. Run `orbweave reindex`.", documents)
    if not documents:
        return Health(True, "ok", "empty", "Nothing has been indexed yet.", 0)
    return Health(True, "ok", "ok", "The store and the index are in order.", documents)


def _readable(store: Store) -> bool:
    try:
        # SQLite goes on reading a file that has been deleted.
        if not store.shared:
            Path(str(store.location)).stat()
        with store.read() as db:
            facts.get(db, "index_generation")
    except (OrbweaveError, OSError) as error:
        log.warning("%s", error)
        return False
    return True
