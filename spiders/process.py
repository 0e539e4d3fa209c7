"""Fits the crawling process to its work."""

import ctypes
import gc
import resource
from contextlib import suppress

_M_ARENA_MAX = -8
_OPEN_FILES = 8192


def prepare_process() -> None:
    # glibc reserves 64 MB for each thread, and the index has a dozen. Under `ulimit -v` that is fatal.
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 3)
    # Hundreds of hosts need more sockets than the usual soft limit.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
    # Links and rows come and go by the million, and each collection would walk all the imported modules again.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
