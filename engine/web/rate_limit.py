"""Limits how often each client may do something costly."""

import threading
import time

from cachetools import TTLCache

_MINUTE = 60
_MOST_CLIENTS = 10_000


class RateLimit:
    """Counts each client's uses, in this process's memory."""

    def __init__(self, each_minute: int) -> None:
        self._each_minute = each_minute
        self._uses: TTLCache[str, list[float]] = TTLCache(_MOST_CLIENTS, _MINUTE)
        self._lock = threading.Lock()

    def allows(self, client: str, now: float | None = None) -> bool:
        """Whether the client may make another use. If so, the use is counted."""
        now = time.monotonic() if now is None else now
        with self._lock:
            recent = [at for at in self._uses.get(client, ()) if at > now - _MINUTE]
            if allowed := len(recent) < self._each_minute:
                self._uses[client] = [*recent, now]
        return allowed
