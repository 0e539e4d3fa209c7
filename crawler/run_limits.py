"""The limits that stop a run cleanly."""

import shutil
import time

from engine.config import Settings
from engine.options import RunOptions


class RunLimits:
    def __init__(self, options: RunOptions, settings: Settings) -> None:
        self._options, self._home = options, settings.home
        self._deadline = time.monotonic() + (options.max_time or float("inf"))
        self._reserve = settings.min_free_bytes
        if "min_free_bytes" not in settings.model_fields_set:
            self._reserve = min(self._reserve, shutil.disk_usage(self._home).total // 10)
        self.counts_bytes = bool(options.max_bytes)
        self.pages = self.bytes = 0

    def soft_limit_reached(self) -> str | None:
        """The name of a limit that has been reached, or None.

        No new page is started, but those under way are finished.
        """
        if self._options.max_pages and self.pages >= self._options.max_pages:
            return "max_pages"
        if self._options.max_bytes and self.bytes >= self._options.max_bytes:
            return "max_bytes"
        return None

    def hard_limit_reached(self) -> str | None:
        """The name of a reached limit that ends the run at once, or None."""
        if time.monotonic() >= self._deadline:
            return "max_time"
        return "disk_full" if shutil.disk_usage(self._home).free < self._reserve else None
