"""Whether this installation can answer searches. Anyone may read the answer, so causes go to the log alone."""

import logging
import threading
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from engine.errors import BrokenIndex, OrbweaveError
from engine.index import integrity
from engine.index.backend_choice import open_backend
from engine.operate import pending_access
from engine.operate.status import counted
from engine.store import damage
from engine.store.database import Store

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
    damaged_pages: int = 0
    unwritten_access_changes: int = 0


def check(store: Store) -> Health:
    """Check the store and the index, and report a failure if they don't answer in time.

    Concurrent callers share one check, so a hung database holds only one thread.
    """
    with _lock:
        # The first check also imports the index's libraries.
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
    if not _readable(store):
        return Health(False, "unavailable", "unknown", "The store can't be read. The log says why.")
    health = _examine_index(store)
    if unwritten := pending_access.count_unwritten(store):
        notice = pending_access.describe(unwritten)
        return replace(
            health, message=notice if health.ok else f"{health.message} {notice}", unwritten_access_changes=unwritten
        )
    return health


def _examine_index(store: Store) -> Health:
    try:
        with closing(open_backend(store.settings)) as backend:
            integrity.check_complete(store, backend)
            documents = backend.count()
    except BrokenIndex as problem:
        log.warning("%s", problem)
        state = "lost" if problem.condition in ("missing", "foreign") else "unavailable"
        return Health(False, "ok", state, f"The index is {problem.condition}, and needs rebuilding. The log says more.")
    except OrbweaveError as error:
        log.warning("%s", error)
        return Health(False, "ok", "unavailable", "The index can't be read. The log says why.")
    if not documents:
        return Health(True, "ok", "empty", "Nothing has been indexed yet.", 0)
    with store.read() as db:
        damaged = damage.count(db)
    if damaged:
        message = f"Searches work, but {counted(damaged, 'page')} must be fetched again: the stored copy is damaged."
        return Health(True, "ok", "ok", message, documents, damaged)
    return Health(True, "ok", "ok", "The store and the index are in order.", documents)


def _readable(store: Store) -> bool:
    try:
        store.check()
    except OrbweaveError as error:
        log.warning("%s", error)
        return False
    return True
