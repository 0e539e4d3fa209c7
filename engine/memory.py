"""Tunes a process's use of memory. The calls to glibc do nothing where there is none."""

import ctypes
import gc
from contextlib import suppress

_M_ARENA_MAX = -8


def share_arenas() -> None:
    """Limit glibc's memory arenas. It reserves 64 MB for each thread, which ends the process under `ulimit -v`."""
    with suppress(AttributeError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 3)


def collect_rarely() -> None:
    """Make the garbage collector run less often.

    Imports, links and rows make millions of objects and few cycles. By default it runs every 700 new objects.
    """
    gc.set_threshold(100_000, 10, 10)


def give_back() -> None:
    """Return freed memory to the system, so that one stage's peak doesn't add to the next one's."""
    gc.collect()
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
