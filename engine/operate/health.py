"""Whether this installation can answer searches. Anyone may read the answer, so causes go to the log alone."""

import logging
import threading
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from engine.errors import OrbweaveError
from engine.store import gauges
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


def check(store: Store) -> Health:
    """Answer within PATIENCE_SECONDS. Callers share one examination, so a server that hangs holds one thread."""
    with _lock:
        if (answer := _latest.get(store)) is None or answer.done():
            answer = _latest[store] = Future()
            threading.Thread(target=_answer, args=(store, answer), daemon=True).start()
    try:
        return answer.result(PATIENCE_SECONDS)
    except TimeoutError:
        return Health(False, "unknown", "unknown", f"The store or the index took over {PATIENCE_SECONDS} s to answer.")


def _answer(store: Store, answer: Future[Health]) -> None:
    try:
        answer.set_result(_examine(store))
    except Exception as error:
        answer.set_exception(error)


def _examine(store: Store) -> Health:
    from engine.index.backend import open_backend

    # SQLite goes on reading a file that has been deleted.
    if not store.shared and not Path(str(store.location)).exists():
        return Health(False, "unavailable", "unknown", "The store's file is gone.")
    try:
        with store.read() as db:
            expected = gauges.any_indexed(db)
    except OrbweaveError as error:
        log.warning("%s", error)
        return Health(False, "unavailable", "unknown", "The store can't be read. The log says why.")
    try:
        with closing(open_backend(store.settings)) as backend:
            documents = backend.count() if backend.identity() else 0
    except OrbweaveError as error:
        log.warning("%s", error)
        return Health(False, "ok", "unavailable", "The index can't be read. The log says why.")
    if documents:
        return Health(True, "ok", "ok", "The store and the index are in order.", documents)
    if expected:
        return Health(False, "ok", "lost", "The index is missing or outdated. Run `orbweave reindex`.", 0)
    return Health(True, "ok", "empty", "Nothing has been indexed yet.", 0)
