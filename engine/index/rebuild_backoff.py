"""Spaces out attempts to rebuild the index. A rebuild is heavy, and one that fails, as on a full disk, fails again."""

import time
from collections.abc import Callable

FIRST_WAIT_SECONDS = 10.0
LONGEST_WAIT_SECONDS = 900.0


class RebuildBackoff:
    def __init__(self) -> None:
        self._failure: Exception | None = None
        self._wait, self._due = FIRST_WAIT_SECONDS, 0.0

    def attempt(self, rebuild: Callable[[], object]) -> None:
        """Run a rebuild, or raise the last one's error again while it is too soon. Each failure doubles the wait."""
        if self._failure and time.monotonic() < self._due:
            raise self._failure.with_traceback(None)
        try:
            rebuild()
        except Exception as error:
            self._failure, self._due = error, time.monotonic() + self._wait
            self._wait = min(2 * self._wait, LONGEST_WAIT_SECONDS)
            raise
        self._failure, self._wait = None, FIRST_WAIT_SECONDS
