"""Counts one site's downloaded pages that wait for an extraction worker."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

# With this much work at hand, the workers go on while the store writes a batch.
RESERVE_SECONDS = 0.4


class ExtractionBacklog:
    def __init__(self) -> None:
        self._waiting = 0
        self._finished_at: deque[float] = deque()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            self._finished_at.append(time.monotonic())
            self._forget_old()

    def reserve(self) -> int:
        """How many of the waiting pages the workers will soon have read, at their latest speed."""
        self._forget_old()
        return min(self._waiting, len(self._finished_at))

    def _forget_old(self) -> None:
        since = time.monotonic() - RESERVE_SECONDS
        while self._finished_at and self._finished_at[0] < since:
            self._finished_at.popleft()
