"""What a server does between requests: save feedback, erase old records, rank by clicks, and keep the index right."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from engine.errors import OrbweaveError
from engine.operate import pending_access, repairs
from engine.options import DAY, HOUR
from engine.store import facts
from engine.store.database import Store
from engine.store.users import accounts, feedback
from engine.web.client_ids import current_key
from engine.web.credentials import THROTTLE_SECONDS
from engine.web.feedback_queue import FeedbackQueue

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 1
RERANK_SECONDS = 300
LAST_FLUSH_SECONDS = 5


def forget_old(store: Store, now: float) -> None:
    with store.write() as db:
        feedback.forget(db, now - store.settings.feedback_days * DAY)
        accounts.expire(db, now, attempts_before=now - THROTTLE_SECONDS)
        current_key(db, now)


def rerank(store: Store) -> None:
    """Bring the index up to date, if the clicks have changed since any server last did."""
    with store.read() as db:
        tally = feedback.click_tally(db)
        if tally == (facts.get(db, "ranked_clicks") or [0] * len(tally)):
            return
    from engine.index.sync import Sync

    with closing(Sync(store)) as sync:
        sync.catch_up()
    with store.write() as db:
        facts.put(db, "ranked_clicks", tally)


@contextmanager
def running(store: Store, feedback_queue: FeedbackQueue, *, scrub: bool = True) -> Iterator[None]:
    """Run the tasks until the block ends. `scrub` is off beside a scheduler, which scrubs the store itself."""
    stop = threading.Event()

    def start(target: Callable[[], None]) -> threading.Thread:
        # A daemon, since a task may wait long for a lock, and the store loses nothing when one is cut short.
        thread = threading.Thread(target=target, daemon=True)
        thread.start()
        return thread

    def repeat(task: Callable[[], None], seconds: float) -> None:
        _attempt(task)
        while not stop.wait(seconds):
            _attempt(task)

    def save() -> None:
        repeat(feedback_queue.flush, FLUSH_SECONDS)
        _attempt(feedback_queue.flush)

    saving = start(save)
    if not store.read_only:
        start(partial(repeat, lambda: forget_old(store, time.time()), HOUR))
        start(partial(repeat, partial(rerank, store), RERANK_SECONDS))
        start(partial(repeat, partial(pending_access.write, store), store.settings.schedule_seconds))
        start(partial(repeat, repairs.IndexRepair(store).step, repairs.CHECK_SECONDS))
        if scrub:
            start(partial(repeat, repairs.Scrubber(store).step, repairs.CHECK_SECONDS))
    try:
        yield
    finally:
        stop.set()
        saving.join(LAST_FLUSH_SECONDS)


def _attempt(task: Callable[[], None]) -> None:
    try:
        task()
    except OrbweaveError as error:
        logger.warning("%s Trying again later.", error)
    except Exception:
        logger.exception("A background task failed. Trying again later.")
