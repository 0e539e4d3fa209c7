"""Tunes a crawling process: its memory allocator, its limit on open files, and its garbage collector."""

import gc
import resource
from contextlib import suppress

from engine.memory import collect_rarely, share_arenas

_OPEN_FILES = 8192


def prepare_process() -> None:
    share_arenas()
    # Hundreds of hosts need more sockets than the usual soft limit.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
    gc.freeze()  # or each full collection would walk all the imported modules again
    collect_rarely()
