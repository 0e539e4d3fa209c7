"""Tunes a crawling process: its memory allocator, its limit on open files, its garbage collector and its threads."""

import atexit
import gc
import resource
import sys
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
    # The reactor gives up the interpreter's lock with each system call. By default it then waits 5 ms for a busy
    # thread of the store, while the extraction workers run out of pages.
    sys.setswitchinterval(0.001)
    atexit.register(gc.freeze)  # or the interpreter would spend a tenth of a second on collections as it exits
