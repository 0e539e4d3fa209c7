"""Queues searches and clicks in memory and saves them later, so that no search waits for a crawl's write lock."""

import threading
import time
from collections import OrderedDict, deque
from typing import NamedTuple

from engine.errors import Unavailable
from engine.store.database import Store
from engine.store.users import feedback
from engine.store.users.feedback import Click, Event, LoggedSearch, Return
from engine.web.client_ids import current_key, pseudonym

BACKLOG = 50_000  # while the store is down, the oldest events are dropped
REFINING_SECONDS = 30 * 60
REMEMBERED_CLIENTS = 10_000


class _LatestSearch(NamedTuple):
    query: str
    view: str
    at: float


class FeedbackQueue:
    def __init__(self, store: Store) -> None:
        self._store = store
        recorded = store.settings.feedback_days and not store.read_only
        self._events: deque[Event] = deque(maxlen=BACKLOG if recorded else 0)
        self._latest: OrderedDict[str, _LatestSearch] = OrderedDict()  # by client, and only in memory
        self._lock = threading.Lock()

    def searched(self, query: str, total: int, client: str, view: str) -> None:
        """Count a search, unless it is the client's last one in another `view`, such as sorted or filtered."""
        if not (query := _plain(query)):
            return
        now = time.time()
        with self._lock:
            latest = self._latest.pop(client, None)
            self._latest[client] = _LatestSearch(query, view, now)
            if len(self._latest) > REMEMBERED_CLIENTS:
                self._latest.popitem(last=False)
        if not (latest and latest.query == query and latest.view != view and now < latest.at + REFINING_SECONDS):
            self._events.append(LoggedSearch(query, total, now))

    def clicked(self, page_id: int, query: str, position: int, client: str) -> None:
        self._events.append(Click(page_id, _plain(query), position, client, time.time()))

    def returned(self, page_id: int, client: str) -> None:
        self._events.append(Return(page_id, client, time.time()))

    def flush(self) -> None:
        events = [self._events.popleft() for _ in range(len(self._events))]
        if not events:
            return
        try:
            with self._store.write() as db:
                key = current_key(db, time.time())
                feedback.record(db, [_anonymous(event, key) for event in events])
        except Unavailable:
            self._events.extendleft(reversed(events))
            raise


def _plain(query: str) -> str:
    return " ".join(query.replace("\0", " ").lower().split())


def _anonymous(event: Event, key: bytes) -> Event:
    return event if isinstance(event, LoggedSearch) else event._replace(client=pseudonym(key, event.client))
